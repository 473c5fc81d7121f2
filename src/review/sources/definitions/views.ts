import { type Catalog, type Table, tableByKey } from '../../../sql/catalog.js';
import type { SideStatement } from '../../comparison/comparison.js';
import type { Subject } from './subject.js';

const selectOf = ({ definition }: Table): SideStatement => ({ sql: (definition ?? '').trim(), paramNames: [] });

/** The views that the change defines anew. Renaming a column changes the text of others too, and nothing else. */
export function redefinedViews(base: Catalog, head: Catalog, isNamed: (name: string) => boolean): Subject[] {
  return head.tables.flatMap((view): Subject[] => {
    const old = tableByKey(base, view.key);
    if (!view.definition || !old?.definition || old.definition === view.definition || !isNamed(view.name)) return [];
    const meaning = `redefines \`${view.key}\``;
    return [
      { id: view.key, names: [view.name], change: 'modified', meaning, before: selectOf(old), after: selectOf(view) },
    ];
  });
}
