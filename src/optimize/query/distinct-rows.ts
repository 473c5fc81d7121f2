import type { Node } from '../../sql/parse.js';
import type { Source } from '../../sql/scope.js';
import type { Premise } from './rule.js';
import { equatedColumns, isColumnNotNull, keysOf, premiseOf } from './facts.js';
import { joinsOf } from './joins.js';
import type { ColumnAt, Query, Select } from './query.js';
import { isStar } from './shape.js';

/**
 * The keys which show that no two rows of a SELECT's FROM agree in `values`, or null. A source is pinned down once a
 * key of it is known, and its columns then make known what they are equated with.
 */
export function distinguishingKeys(query: Query, select: Select, values: Node[]): Premise[] | null {
  const joins = joinsOf(query, select);
  if (!joins) return null;
  const { sources } = select.scope;
  const known = values.flatMap((value) => query.columnAt(value) ?? []);
  const stars = values.filter(isStar);
  const shown = stars.some((star) => query.bareNames(star).length > 0) ? sources : query.sourcesIn(stars);
  known.push(...shown.flatMap((source) => (source.columns ?? []).map(({ name }) => ({ source, name }))));
  const pinned = new Set<Source>();
  const premises: Premise[] = [];
  const isKnown = ({ source, name }: ColumnAt): boolean =>
    pinned.has(source) || !sources.includes(source) || known.some((one) => one.source === source && one.name === name);

  for (let progress = -1; progress < known.length + pinned.size;) {
    progress = known.length + pinned.size;
    for (const { source, kind, terms } of joins.links.filter((link) => !pinned.has(link.source))) {
      const equated = equatedColumns(query, source, joins.filters, isKnown);
      known.push(...equated.map((name) => ({ source, name })).filter((column) => !isKnown(column)));
      // Whether a LEFT JOIN matches depends on all that its ON reads.
      const isDecided = terms.every((term) => term.sources.every((one) => one === source || pinned.has(one)));
      const matched = kind === 'left' && isDecided ? equatedColumns(query, source, terms, isKnown) : [];
      const key = keysOf(query, source, [...joins.filters, ...terms]).find(({ columns, coversNulls }) =>
        columns.every((name) => {
          const isSet = (coversNulls && kind !== 'left') || isColumnNotNull(query, { source, name }, joins.filters);
          return matched.includes(name) || (isKnown({ source, name }) && isSet);
        }),
      );
      if (key && pinned.add(source)) premises.push(...premiseOf('unique', source, key.columns, true));
    }
  }
  return pinned.size === sources.length ? premises : null;
}
