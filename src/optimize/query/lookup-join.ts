import type { TextEdit } from '../../sql/text-edits.js';
import { findAll, withoutCasts } from '../../sql/walk.js';
import { keepName } from './clause-edits.js';
import type { DerivedTable } from './derived-table.js';
import { BINDS } from './precedence.js';
import type { Query } from './query.js';
import * as shape from './shape.js';
import type { Correlated } from './subqueries.js';

/** Whether a subquery only picks rows and gives one plain value of each. */
export function isLookup(query: Query, { inner }: Correlated): boolean {
  const [target, another] = shape.targetsOf(inner);
  const reshapes = shape.isGrouped(query, inner) || shape.hasWindows(inner) || shape.hasSetFunctions(query, inner);
  const isPlain = !!target && !another && !shape.isStar(target.val) && findAll(target.val, 'SubLink').length === 0;
  return isPlain && !reshapes && !inner.stmt.distinctClause && !inner.stmt.limitOffset;
}

/** Moves a subquery's value into `table`, and gives the edits that read it from there. */
export function readLookup(query: Query, table: DerivedTable, subquery: Correlated, renames: TextEdit[]): TextEdit[] {
  const { link, inner, outer } = subquery;
  const value = shape.targetsOf(inner)[0]?.val ?? link;
  const alias = shape.targetsOf(outer).find(({ val }) => Object.is(withoutCasts(val), link))?.name;
  const name = query.columnAt(value)?.name;
  const column = table.add(
    query.text(value, renames),
    [...(alias ? [alias] : []), `${name ?? 'looked_up'}_value`],
    name,
  );
  table.readAt(subquery, column);
  return [
    query.replaceExpression(link, column, BINDS.atom),
    ...keepName(query, outer, link, column.slice(table.alias.length + 1)),
  ];
}
