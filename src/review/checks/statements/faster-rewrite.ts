import { SqlError } from '../../../clone-provisioning/engine.js';
import { OutOfTime } from '../../../clone-provisioning/testbeds/stop-time.js';
import { numberedLike } from '../../../optimize/gate/candidate-params.js';
import { optionsFromConfig } from '../../../optimize/gate/config-options.js';
import { rewriteBan } from '../../../optimize/gate/guard.js';
import { counted } from '../../../schemas/counted.js';
import { problem } from '../../../schemas/new-problem.js';
import type { Optimization } from '../../../schemas/optimization.js';
import { describeTiming } from '../../../schemas/wording.js';
import { tryParse } from '../../../sql/parse.js';
import { numberPlaceholders } from '../../../sql/placeholders.js';
import { type Result, type SingleCheck, NO_TIME_FOR_ADVICE, merged } from '../../comparison/check.js';
import { type Planned, type Side, isPlanned, isStatic, textOf } from '../../comparison/comparison.js';
import { hasFailed } from './slower.js';

function megabytes(bytes: number): string {
  return bytes < 1024 * 1024 ? `${Math.ceil(bytes / 1024)} kB` : `${(bytes / 1024 / 1024).toFixed(1)} MB`;
}

function suggested(
  { rewrite, attempts, plan_family_rewrite }: Optimization,
  { statement, attempt }: Side<Planned>,
): Result {
  if (!rewrite) return {};
  const { sql, speedup, source, timing } = rewrite;
  // Casts that we added to parameters are not the author's, so that text is shown and not suggested.
  const suggestion = (attempt.sql === statement.sql && statement.embed?.(sql)) || undefined;
  const trials = attempts.find((one) => one.sql === sql)?.rows?.trials;
  const searched = trials ? `, and ${counted(trials, 'trial')} found no data on which the two differ` : '';
  const gain =
    timing.verdict === 'faster'
      ? `This rewrite ran ${describeTiming(timing)}.`
      : 'This rewrite reads fewer columns and is no slower.';
  return {
    evidence: { rewrite: { sql, speedup, source, suggestion }, plan_family_rewrite },
    problems: [problem('faster_rewrite', `${gain} It returned the same rows${searched}.`)],
  };
}

function indexAdvice({ index_advice: index }: Optimization): Result {
  if (!index) return {};
  const message = `An index on \`${index.table}\` made this query ${index.speedup.toFixed(0)}× faster on the clone. It took ${megabytes(index.bytes)} there.`;
  const action = 'If the table is large in production, add it in a migration:';
  return { problems: [problem('missing_index', message, { advice_sql: index.sql, action })] };
}

/** Looks for a verified faster form of a SELECT, and for an index. It adds only notes, so it can't fail a check. */
export const fasterRewrite: SingleCheck = {
  doing: 'Looking for a faster form of',
  stage: 'advice',
  isAboutSpeed: true,
  // Only a statement that stands in a file as it is run can be edited there.
  appliesTo: ({ after, cause }) => !cause && isPlanned(after) && after.statement.embed !== undefined,
  async run(comparison, { config, options, deadline, resultOf }) {
    if (hasFailed(resultOf(comparison))) return {};
    const after = comparison.after as Side<Planned>;
    const { testbed, statement } = after;
    const { id } = comparison.place;
    const tree = tryParse(after.attempt.sql);
    const isAllowed =
      tree !== null && isStatic(statement) && config.mode !== 'evidence-only' && !rewriteBan(tree, testbed.catalog);
    const evidence = { rewrite_allowed: isAllowed };
    const candidate = options.candidates?.[id];
    if (!isAllowed && candidate === undefined) return { evidence };
    if (deadline === null) return { evidence, notes: [NO_TIME_FOR_ADVICE] };

    try {
      const { optimize } = await import('../../../optimize/optimize.js');
      const scope = options.engineOptions?.scope;
      const found = await optimize(testbed, textOf(after), {
        candidate: candidate && numberedLike(textOf(after), numberPlaceholders(candidate)),
        deadline,
        ...optionsFromConfig(config),
        scope,
      });
      const attempts = found.attempts.length > 0 ? found.attempts : undefined;
      const tried = { evidence: { ...evidence, attempts }, notes: found.cut_short ? [NO_TIME_FOR_ADVICE] : [] };
      return merged([tried, isAllowed ? suggested(found, after) : {}, indexAdvice(found)]);
    } catch (error) {
      options.signal?.throwIfAborted();
      if (error instanceof OutOfTime) return { evidence, notes: [NO_TIME_FOR_ADVICE] };
      // Rewriting only gives advice, so not even a fault of ours may cost the verdict.
      const why =
        error instanceof SqlError ? `the engine answered ${error.code}` : 'querydoc failed while looking for one';
      return { evidence, notes: [`No rewrite of \`${id}\` was tried: ${why}.`] };
    }
  },
};
