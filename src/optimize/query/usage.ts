import type { ColumnRef } from 'libpg-query';
import type { Binding, Source } from '../../sql/scope.js';
import { as, findAll } from '../../sql/walk.js';
import type { Term } from './joins.js';
import type { Query, Select } from './query.js';
import { hasBareStar } from './shape.js';

/** Where a source's columns are read, apart from in `terms`. Null when a star or a USING reads them unseen. */
export function readsOf(
  query: Query,
  select: Select,
  source: Source,
  terms: Term[],
  all: Term[],
): (Binding & { ref: ColumnRef })[] | null {
  const isInExists = as(query.parentOf(select.scope.node), 'SubLink')?.subLinkType === 'EXISTS_SUBLINK';
  if (hasBareStar(select) && !isInExists) return null;
  if (all.some((term) => !term.node && term.sources.includes(source) && !terms.includes(term))) return null;
  const excused = new Set(
    findAll(
      terms.map(({ node }) => node),
      'ColumnRef',
    ),
  );
  return query.references(select.stmt).filter((one) => one.source === source && !excused.has(one.ref));
}

/** The SELECTs that read a subquery in FROM or a CTE, each with the source by which it does. */
export function readersOf(query: Query, definition: unknown): { select: Select; source: Source }[] {
  return query.selects.flatMap((select) =>
    select.scope.sources
      .filter((source) => as(query.definitionOf(source), 'SelectStmt') === definition)
      .map((source) => ({ select, source })),
  );
}
