import type { ResultColumn } from '../../clone-provisioning/engine.js';
import type { Catalog } from '../../sql/catalog.js';
import { parseOne } from '../../sql/parse.js';
import { quoteName } from '../../sql/quote.js';
import { applyEdits } from '../../sql/text-edits.js';
import { findAll } from '../../sql/walk.js';
import { Query } from '../query/query.js';
import { impliedName, isStar, targetsOf } from '../query/shape.js';

/**
 * The original cut down to the columns that a candidate keeps of its `*`, so that the two can be compared.
 * Null when the candidate does something else to the columns.
 */
export function narrowedOriginal(
  sql: string,
  catalog: Catalog,
  columns: ResultColumn[],
  kept: ResultColumn[],
): string | null {
  const query = new Query(sql, parseOne(sql), catalog);
  const select = query.selectOf(query.tree);
  const targets = select ? targetsOf(select) : [];
  const listed = targets.filter(({ val }) => !isStar(val)).map(({ name, val }) => name ?? impliedName(query, val));
  const isKnown = ({ name, type }: ResultColumn): boolean =>
    columns
      .filter((column) => column.name === name)
      .map((column) => column.type)
      .join() === type;
  const keepsListed = listed.every((name) => kept.some((column) => column.name === name));
  if (!select || listed.length === targets.length || kept.length >= columns.length) return null;
  if (kept.length === 0 || !kept.every(isKnown) || !keepsListed) return null;

  const { sortClause, distinctClause, groupClause } = select.stmt;
  const byPosition = findAll(sortClause, 'SortBy').some(({ node }) => node && 'A_Const' in node);
  const names = kept.map(({ name }) => quoteName(name));
  if (!sortClause) return `SELECT ${names.join(', ')} FROM (${sql.slice(0, query.layout(select).end)}\n) AS original`;
  // A subquery's order is not part of its result, so an ordered query has its own select list edited.
  if (distinctClause || groupClause || byPosition) return null;
  const { body, items } = query.layout(select).select;
  const starred = query.sourcesIn(targets.map(({ val }) => val).filter(isStar));
  const text = kept.map(({ name }) => {
    const item = items[targets.findIndex((target) => (target.name ?? impliedName(query, target.val)) === name)];
    const source = [...starred, ...select.scope.sources].find((one) =>
      one.columns?.some((column) => column.name === name),
    );
    return item ? query.text(item) : source ? query.qualified({ source, name }) : quoteName(name);
  });
  return applyEdits(sql, [{ ...body, text: text.join(', ') }]);
}
