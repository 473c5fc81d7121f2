import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Statement } from '../../extract/statement.js';
import type { Rows } from '../../schemas/rows.js';
import { contentHash } from '../../sql/fingerprint.js';
import { tryParse } from '../../sql/parse.js';
import { tablesOf, throughViews } from '../../sql/tables.js';
import { compareColumns } from '../../verify/statement/columns.js';
import { compareStatements, searchForDifference } from '../../verify/compare.js';
import type { Pair, Side } from '../../verify/run/pair.js';
import { findProtectedLeak } from '../../verify/protected-filter.js';
import { unverifiable } from '../../verify/run/verdict.js';
import { problem } from '../../schemas/new-problem.js';
import { sentence } from '../../schemas/wording.js';
import { differenceProblem, unverifiableProblem } from './difference-message.js';
import { tryInFile } from './file-setup.js';
import { mayWrite, unverifiedWrite } from './report-failure.js';
import { skip, type StatementContext, type Subject } from './subject.js';
import { tryStatement } from './try-statement.js';

interface Venue {
  testbed: Testbed;
  migration?: string[];
}

/** A protected filter is looked at even when the budget is spent. */
const PROTECTED_MS = 5000;
const MAX_BRANCHES = 4;

/** Where the two can be compared, the most faithful way first: the old on the base, the new after the migrations. */
async function* venues(pair: Pair, old: Testbed, now: Testbed, context: StatementContext): AsyncGenerator<Venue> {
  if (old === now) return yield { testbed: now };
  const { carry, affectedTables } = context.migrations;
  const tree = tryParse(pair.before.sql);
  const used = tree ? throughViews(tablesOf(tree, old.catalog), old.catalog) : [];
  const plans = async (testbed: Testbed, side: Side): Promise<boolean> =>
    (await tryStatement(testbed, side.sql)).kind === 'planned';
  const oldPlansNow = await plans(now, pair.before);
  if (carry && (!oldPlansNow || used.some(({ key }) => affectedTables.includes(key))))
    yield { testbed: old, migration: carry };
  if (oldPlansNow) yield { testbed: now };
  else if (await plans(old, pair.after)) yield { testbed: old };
}

/** The branches of dynamic SQL that changed, paired in order. Null when they can't be paired. */
function changedBranches(before: Statement, after: Statement): Pair[] | null {
  if (before.variants.length + after.variants.length === 0) return [];
  const [old = [], now = []] = [before, after].map((one) =>
    [one, ...one.variants].map(({ sql, paramNames }) => ({ sql, paramNames })),
  );
  const without = (sides: Side[], others: Side[]): Side[] =>
    sides.filter(({ sql }) => !others.some((other) => contentHash(other.sql) === contentHash(sql)));
  const [gone, fresh] = [without(old, now), without(now, old)];
  if (gone.length !== fresh.length) return null;
  return gone
    .map((side, i) => ({ before: side, after: fresh[i] as Side }))
    .filter((pair) => pair.after.sql !== after.sql);
}

async function compareBranches(
  subject: Subject,
  venue: Venue,
  deadline: number,
  context: StatementContext,
): Promise<void> {
  const { change, finding } = subject;
  const branches = changedBranches(change.before as Statement, change.after);
  let isWhole = branches !== null && branches.length <= MAX_BRANCHES && !change.after.guessed;
  for (const pair of branches?.slice(0, MAX_BRANCHES) ?? []) {
    const rows = await compareStatements(venue.testbed, { ...pair, migration: venue.migration }, { deadline });
    if (rows.verdict === 'different')
      return void Object.assign(finding, { rows, sql: pair.after.sql, sql_before: pair.before.sql });
    isWhole &&= rows.verdict === 'same';
  }
  if (!isWhole)
    skip(
      subject,
      'dynamic_sql',
      'It is built at run time, and not every form of it was compared with the old.',
      context,
    );
}

async function checkProtected(
  { finding }: Subject,
  pair: Pair,
  venue: Venue,
  deadline: number | null,
  context: StatementContext,
): Promise<void> {
  const columns = context.config.protected_columns ?? [];
  if (columns.length === 0) return;
  const options = { deadline: Math.max(deadline ?? 0, Date.now() + PROTECTED_MS) };
  const leak = await findProtectedLeak(venue.testbed, { ...pair, migration: venue.migration }, columns, options);
  const action = 'Restore the filter.';
  if (leak)
    finding.problems.push(problem('protected_filter_changed', leak.message, { rows: leak.rows ?? undefined, action }));
}

/** Sets the finding's rows. When those are the user's and differ, it gives a witness of the same if one is found. */
async function compareRows(
  subject: Subject,
  pair: Pair,
  old: Testbed,
  deadline: number | null,
  context: StatementContext,
): Promise<Rows | undefined> {
  const { finding, runnable } = subject;
  const protectedColumns = context.config.protected_columns;
  let rows: Rows = unverifiable('schema_changed', 'No one schema runs both the old and the new statement.');
  let used: Venue | undefined;
  for await (const venue of venues(pair, old, runnable?.testbed ?? old, context)) {
    used = venue;
    rows =
      deadline === null
        ? unverifiable('budget', 'The budget ran out before they were compared; --budget raises it.')
        : await compareStatements(
            venue.testbed,
            { ...pair, migration: venue.migration },
            { deadline, protectedColumns },
          );
    if (rows.reason !== 'error') break;
  }
  finding.rows = rows;
  if (!used) return undefined;
  if (rows.verdict === 'same' && deadline !== null) await compareBranches(subject, used, deadline, context);
  await checkProtected(subject, pair, used, deadline, context);
  if (rows.verdict !== 'different' || rows.origin !== 'user' || deadline === null) return undefined;
  // The user's rows are masked in a comment, and can't be pasted anywhere. A witness has neither fault.
  const { testbed, migration } = used;
  const searched = await searchForDifference(testbed, { ...pair, migration }, { deadline, protectedColumns });
  return searched.witness ? searched : undefined;
}

/** Compares a modified statement with its old form: columns, then rows or effects, then protected filters. */
export async function compareWithOld(
  subject: Subject,
  deadline: number | null,
  context: StatementContext,
): Promise<void> {
  const { change, finding, runnable } = subject;
  if (!change.before || !runnable) return;
  const { outcome, testbed: old } = await tryInFile(change.before, 'base', context);
  if (outcome.kind !== 'planned') {
    const why = outcome.kind === 'failed' ? `fails: ${sentence(outcome.error.message)}` : 'is of another kind.';
    finding.rows = unverifiable('error', `The old statement ${why}`);
    finding.problems.push(unverifiableProblem(finding.rows));
    return;
  }
  const pair = { before: { sql: outcome.sql, paramNames: change.before.paramNames }, after: runnable.side };
  finding.sql_before = outcome.sql;
  subject.compared = { pair, before: old };
  const columns = compareColumns(outcome.columns, runnable.columns);
  if (columns)
    finding.problems.push(problem('columns_differ', `This change returns different columns. ${sentence(columns)}`));

  const witnessed = await compareRows(subject, pair, old, deadline, context);
  const rows = finding.rows as Rows;
  const timedOut = rows.reason === 'timeout' && !rows.cut_short;
  if (timedOut) subject.runnable = null;
  if (timedOut && mayWrite(finding)) finding.problems.push(unverifiedWrite('It ran past the time limit on the clone.'));
  else if (rows.verdict === 'unverifiable') finding.problems.push(unverifiableProblem(rows));
  else if (rows.verdict === 'different')
    finding.problems.unshift({ ...differenceProblem(rows, mayWrite(finding)), rows: witnessed });
  if (rows.reason === 'budget' || (rows.verdict === 'same' && rows.cut_short)) {
    skip(subject, 'budget', 'The budget ran out before the search for differing rows was done.', context);
  }
}
