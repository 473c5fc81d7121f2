import { tryParse } from '../../sql/parse.js';
import type { Side } from '../../verify/run/pair.js';
import { paramNumbers, replaceParams } from '../../verify/run/params.js';

/**
 * A candidate's SQL, with each named placeholder numbered as in the original. A name that the original lacks gets a
 * number that it lacks too, so the candidate is refused where its order alone would be a guess.
 */
export function numberedLike(original: Side, { sql, paramNames = [] }: Side): string {
  const known = original.paramNames ?? [];
  const count = Math.max(0, ...(tryParse(original.sql) ? paramNumbers(original.sql) : []));
  const isOnlyOne = count === 1 && !known[0] && paramNames.length === 1;
  if (isOnlyOne || !tryParse(sql)) return sql;
  return replaceParams(sql, (own) => {
    const name = paramNames[own - 1];
    if (!name) return `$${own}`;
    return `$${known.includes(name) ? known.indexOf(name) + 1 : count + own}`;
  });
}
