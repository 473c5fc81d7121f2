import { problem } from '../../../schemas/new-problem.js';
import { findRows } from '../../../verify/search/find-rows.js';
import { skip, type SingleCheck } from '../../comparison/check.js';
import { isPlanned } from '../../comparison/comparison.js';
import { RUN_COLUMN, type DbtModel } from '../../comparison/model.js';
import { shownRows, unsharedRows } from './shown-rows.js';

const TRIALS = 150;

/** Two incremental runs must leave what a full refresh would, on any rows on which they did before. */
export const incrementalModel: SingleCheck = {
  doing: 'Running twice',
  stage: 'correctness',
  appliesTo: ({ model, after, change }) =>
    Boolean(model?.incrementalRuns) && change !== 'unchanged' && isPlanned(after),
  async run({ model }, { deadline }) {
    const late = skip('budget', 'The budget ran out before its incremental runs were compared with a full refresh.');
    if (deadline === null) return late;
    const runs = await (model?.incrementalRuns as NonNullable<DbtModel['incrementalRuns']>)();
    if ('reason' in runs) return skip(runs.reason, runs.why);
    const { testbed, before, after } = runs;
    if (!before) return {};
    const { found, cutShort } = await findRows(
      testbed,
      {
        aimAt: [...runs.aims, after.incremental],
        queries: [after.first, after.refreshed, after.incremental, before.refreshed, before.incremental],
        judge([first, full, twice, oldFull, oldTwice]) {
          if (!first?.count || !full || !twice || !oldFull || !oldTwice || unsharedRows(oldFull, oldTwice)) return null;
          const diff = unsharedRows(full, twice);
          return diff && { ...diff, columns: full.columns };
        },
      },
      { trials: TRIALS, deadline },
    );
    if (!found) return cutShort ? late : {};
    const { onlyBefore: lost, onlyAfter: extra, columns } = found.evidence;
    const rows = shownRows('search', columns, [
      { label: 'full refresh', sql: after.refreshed, rows: lost },
      { label: 'two runs', sql: after.incremental, rows: extra },
    ]);
    const what =
      extra.length === 0
        ? 'misses a late row'
        : lost.length === 0
          ? 'leaves a repeated or outdated row'
          : 'leaves a row with other values';
    const message = `Two incremental runs no longer equal a full refresh. The second ${what}. Below, \`${RUN_COLUMN}\` says before which run a row arrives.`;
    const action = 'Check its `is_incremental()` filter and its `unique_key`.';
    return {
      problems: [
        problem('rows_differ', message, { severity: 'warning', action, rows: { ...rows, witness: found.witness } }),
      ],
    };
  },
};
