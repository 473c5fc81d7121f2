import { SqlError, type Clone } from '../../../clone-provisioning/engine.js';
import { problem } from '../../../schemas/new-problem.js';
import type { Rows } from '../../../schemas/rows.js';
import { merged, skip, type Result, type SingleCheck } from '../../comparison/check.js';
import { isPlanned } from '../../comparison/comparison.js';
import type { UnitTestRun } from '../../comparison/model.js';
import { shownRows, unsharedRows } from './shown-rows.js';

/** The rows by which it fails. Null when it passes. */
async function run(clone: Clone, statements: UnitTestRun['after']): Promise<Rows | 'not run' | null> {
  if (!statements) return 'not run';
  const [expected, actual] = await clone.batch([{ sql: statements.expected }, { sql: statements.actual }]);
  if (!expected || !actual || expected instanceof SqlError || actual instanceof SqlError) return 'not run';
  const diff = unsharedRows(expected, actual);
  if (!diff) return null;
  return shownRows(undefined, expected.columns, [
    { label: 'expected', sql: statements.expected, rows: diff.onlyBefore },
    { label: 'returned', sql: statements.actual, rows: diff.onlyAfter },
  ]);
}

async function judge(
  clone: Clone,
  { name, file, unsupported, isNew, isExact, before, after }: UnitTestRun,
): Promise<Result> {
  const notRun = (why: string): Result => skip('test_not_run', `The unit test \`${name}\` was not run: ${why}.`);
  const now = await run(clone, after);
  if (now === null) return {};
  if (now === 'not run') return notRun(unsupported ?? 'its rows do not fit the columns that are known here');
  // A test that we can't make pass may fail only for want of the right types.
  if (isNew ? !isExact : (await run(clone, before)) !== null)
    return isExact ? {} : notRun('it fails on inputs whose types are inferred');
  const verdict = isNew ? `The new unit test \`${name}\` fails.` : `This change breaks the unit test \`${name}\`.`;
  const related = [{ file, line: 1, note: 'The test is defined here.' }];
  return {
    problems: [
      problem('test_fails', verdict, {
        rows: now,
        related,
        action: 'Fix the model, or change the test if this is intended.',
      }),
    ],
  };
}

/** Runs a changed model on the rows that its unit tests give it. */
export const unitTests: SingleCheck = {
  doing: 'Running the unit tests of',
  appliesTo: ({ model, after, change }) => Boolean(model) && change !== 'unchanged' && isPlanned(after),
  async run({ model }) {
    const { testbed, runs = [] } = (await model?.unitTests()) ?? {};
    const results: Result[] = [];
    for (const test of runs) await testbed?.withSchema(async (clone) => results.push(await judge(clone, test)));
    return merged(results);
  },
};
