import { without } from '../../../schemas/without.js';
import { type Catalog, type Table, tableByKey } from '../../../sql/catalog.js';
import { quoteName } from '../../../sql/quote.js';
import type { SideStatement } from '../../comparison/comparison.js';
import type { Subject } from './subject.js';

/** A column that is lost is reported as such, and the rest are compared. */
function selectOf({ definition, columns }: Table, lost: string[]): SideStatement {
  const kept = columns.flatMap(({ name }) => (lost.includes(name) ? [] : quoteName(name)));
  const sql = (definition ?? '').trim();
  return { sql: lost.length > 0 ? `SELECT ${kept.join(', ')} FROM (${sql}) AS kept` : sql, paramNames: [] };
}

/** The views that the change defines anew. Renaming a column changes the text of others too, and nothing else. */
export function redefinedViews(base: Catalog, head: Catalog, isNamed: (name: string) => boolean): Subject[] {
  return head.tables.flatMap((view): Subject[] => {
    const old = tableByKey(base, view.key);
    if (!view.definition || !old?.definition || old.definition === view.definition || !isNamed(view.name)) return [];
    const lost = without(old.columns, view.columns, ({ name }) => name).map(({ name }) => name);
    const meaning = `redefines \`${view.key}\``;
    return [
      {
        id: view.key,
        names: [view.name],
        change: 'modified',
        meaning,
        before: selectOf(old, lost),
        after: selectOf(view, lost),
      },
    ];
  });
}
