import type { Cell, Rows } from '../../../schemas/rows.js';
import { quoteLiteral } from '../../../sql/quote.js';
import { compareStatements } from '../../../verify/compare.js';
import type { CompareOptions, Side } from '../../../verify/run/pair.js';
import { replaceParams } from '../../../verify/run/params.js';
import type { RecordedValues } from '../../comparison/comparison.js';
import type { PairOnSchema } from './one-schema.js';

/** With the parameters fixed, there is much less to search. */
const FEW_TRIALS = 200;

function withValues({ sql }: Side, values: Cell[]): Side {
  return { sql: replaceParams(sql, (number) => quoteLiteral(values[number - 1] ?? null)) };
}

/** The search builds its rows from the values, so all that it finds counts as the user's own. */
async function compareOn(
  values: RecordedValues,
  { testbed, pair }: PairOnSchema,
  options: CompareOptions,
): Promise<Rows> {
  const sides = { before: withValues(pair.before, values.before), after: withValues(pair.after, values.after) };
  const rows = await compareStatements(testbed, { ...pair, ...sides }, options);
  const witness = rows.witness && { ...rows.witness, params: values.before, params_after: values.after };
  const words = rows.reason === 'error' && { detail: 'They fail on the recorded values.', user_detail: rows.detail };
  return { ...rows, ...words, origin: 'user', witness };
}

/** Searches for values and rows, and then for rows around the values that were recorded, if any were. */
export async function compareSeeded(
  both: PairOnSchema,
  values: RecordedValues | undefined,
  options: CompareOptions,
): Promise<Rows> {
  if (values?.areNeeded) return compareOn(values, both, options);
  const searched = await compareStatements(both.testbed, both.pair, options);
  if (!values?.after.length || searched.verdict === 'different') return searched;
  const seeded = await compareOn(values, both, { ...options, trials: FEW_TRIALS });
  const hasReachedMore = seeded.verdict === 'same' && ['no_rows', 'error'].includes(searched.reason ?? '');
  return seeded.verdict === 'different' || hasReachedMore ? seeded : searched;
}
