import type { Engine } from '../clone-provisioning/engine.js';
import type { Budget } from './budget.js';
import type { MigrationReview } from './migrations/migration-input.js';
import { gapNote, withDatabases, type Databases } from './open-databases.js';
import { runsOn } from './sort-by-database.js';
import { compareWithOld } from './statements/compare-with-old.js';
import { explainStatement } from './statements/explain-statement.js';
import { runAdded } from './statements/run-added.js';
import type { StatementContext, Subject } from './statements/subject.js';
import { suggestRewrite } from './statements/suggest-rewrite.js';
import { timeAgainstOld } from './statements/time-against-old.js';
import type { DatabaseWork, Evidence, LiveChange, ReviewContext } from './work.js';

const NO_MIGRATIONS: MigrationReview = { findings: [], skipped: [], notes: [], affectedTables: [], carry: null };

async function observeMigrations(
  work: DatabaseWork,
  databases: Databases,
  deadline: number,
  { options }: ReviewContext,
): Promise<MigrationReview> {
  const { plan, head: project, changes, queries } = work;
  if (!plan || !project) return NO_MIGRATIONS;
  const { reviewMigrations } = await import('./migrations/review-migrations.js');
  return reviewMigrations({ ...databases, plan, project, deadline, queries, changes, onProgress: options.onProgress });
}

/** Every statement is explained first. The budget then goes to correctness before speed, and to rewrites last. */
export function reviewDatabase(
  work: DatabaseWork,
  engine: Engine,
  budget: Budget,
  review: ReviewContext,
): Promise<Evidence> {
  return withDatabases(work, engine, review, async (databases) => {
    const context: StatementContext = {
      ...review,
      ...databases,
      hasSchema: work.head !== null,
      queries: work.queries,
      migrations: NO_MIGRATIONS,
      skipped: [],
      notes: [],
    };
    const live = work.changes.filter(
      (change): change is LiveChange => change.after !== null && runsOn(change.after, work.head, review.config),
    );
    const subjects: Subject[] = [];
    for (const change of live) {
      review.options.signal?.throwIfAborted();
      review.options.onProgress?.(`Explaining ${change.after.id}`);
      subjects.push(...(await explainStatement(change, context)));
    }

    const runnable = subjects.filter((subject) => subject.runnable);
    context.migrations = await observeMigrations(work, databases, budget.deadline(runnable.length > 0 ? 2 : 1), review);

    const modified = runnable.filter(({ change }) => change.before);
    const steps = [
      { doing: 'Comparing', over: modified, step: compareWithOld },
      { doing: 'Running', over: runnable.filter(({ change }) => !change.before), step: runAdded },
      { doing: 'Timing', over: modified, step: timeAgainstOld },
      { doing: 'Looking for a faster form of', over: runnable, step: suggestRewrite },
    ];
    for (const { doing, over, step } of steps) {
      for (const [i, subject] of over.entries()) {
        review.options.onProgress?.(`${doing} ${subject.finding.statement_id}`);
        // Few statements need their whole share, so each may take a few.
        await step(subject, budget.isSpent ? null : budget.deadline((over.length - i + 1) / 2), context);
      }
    }

    const { migrations } = context;
    return {
      findings: [...migrations.findings, ...subjects.map(({ finding }) => finding)],
      skipped: [...migrations.skipped, ...context.skipped],
      notes: [
        ...gapNote(databases.base),
        ...databases.base.notes,
        ...databases.head.notes,
        ...migrations.notes,
        ...context.notes,
      ],
    };
  });
}
