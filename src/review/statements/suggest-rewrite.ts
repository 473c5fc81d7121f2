import { optionsFromConfig } from '../../optimize/gate/config-options.js';
import { rewriteBan } from '../../optimize/gate/guard.js';
import { SqlError } from '../../clone-provisioning/engine.js';
import { counted } from '../../schemas/counted.js';
import { tryParse } from '../../sql/parse.js';
import { problem } from '../../schemas/new-problem.js';
import { describeTiming } from '../../schemas/wording.js';
import type { StatementContext, Subject } from './subject.js';

function megabytes(bytes: number): string {
  return bytes < 1024 * 1024 ? `${Math.ceil(bytes / 1024)} kB` : `${(bytes / 1024 / 1024).toFixed(1)} MB`;
}

/** Looks for a verified faster form of a SELECT, and for an index. It adds only notes, so it can't fail a check. */
export async function suggestRewrite(
  subject: Subject,
  deadline: number | null,
  context: StatementContext,
): Promise<void> {
  const { finding, runnable, change } = subject;
  const { config, options } = context;
  const tree = runnable && tryParse(runnable.side.sql);
  const isWhole = !change.after.guessed && change.after.variants.length === 0;
  const isAllowed = tree && isWhole && config.mode !== 'evidence-only' && !rewriteBan(tree, runnable.testbed.catalog);
  finding.rewrite_allowed = Boolean(isAllowed);
  const candidate = options.candidates?.[finding.statement_id];
  if (!runnable || (!isAllowed && candidate === undefined)) return;
  const notReached = `The budget ran out before every rewrite was tried; --budget raises it.`;
  if (deadline === null) return void context.notes.push(notReached);

  const { optimize } = await import('../../optimize/optimize.js');
  const result = await optimize(runnable.testbed, runnable.side, {
    candidate,
    deadline,
    ...optionsFromConfig(config),
    scope: options.engineOptions?.scope,
  }).catch((error: unknown) => {
    options.signal?.throwIfAborted();
    // Rewriting only gives advice, so not even a fault of ours may cost the verdict.
    const why =
      error instanceof SqlError ? `the engine answered ${error.code}` : 'querydoc failed while looking for one';
    context.notes.push(`No rewrite of \`${finding.statement_id}\` was tried: ${why}.`);
  });
  if (!result) return;
  if (result.cut_short) context.notes.push(notReached);
  if (result.attempts.length > 0) finding.attempts = result.attempts;
  const { rewrite, index_advice: index } = result;

  if (rewrite && isAllowed) {
    // Casts that we added to parameters are not the author's, so that text is shown and not suggested.
    const suggestion = (runnable.side.sql === change.after.sql && change.after.embed(rewrite.sql)) || undefined;
    const trials = result.attempts.find(({ sql }) => sql === rewrite.sql)?.rows?.trials;
    const searched = trials ? `, and ${counted(trials, 'trial')} found no data on which the two differ` : '';
    finding.rewrite = { sql: rewrite.sql, speedup: rewrite.speedup, source: rewrite.source, suggestion };
    finding.plan_family_rewrite = result.plan_family_rewrite;
    const gain =
      rewrite.timing.verdict === 'faster'
        ? `This rewrite ran ${describeTiming(rewrite.timing)}.`
        : 'This rewrite reads fewer columns and is no slower.';
    finding.problems.push(problem('faster_rewrite', `${gain} It returned the same rows${searched}.`));
  }
  if (index) {
    const message = `An index on \`${index.table}\` made this query ${index.speedup.toFixed(0)}× faster on the clone. It took ${megabytes(index.bytes)} there.`;
    finding.problems.push(
      problem('missing_index', message, {
        advice_sql: index.sql,
        action: 'If the table is large in production, add it in a migration:',
      }),
    );
  }
}
