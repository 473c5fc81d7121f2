import type { ResultColumn } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Finding } from '../../schemas/finding.js';
import type { Skipped } from '../../schemas/report.js';
import type { Pair, Side } from '../../verify/run/pair.js';
import type { MigrationReview } from '../migrations/migration-input.js';
import type { Databases } from '../open-databases.js';
import type { DatabaseWork, LiveChange, ReviewContext } from '../work.js';

/** A statement that the engine has planned. */
export interface Runnable {
  side: Side;
  columns: ResultColumn[];
  /** The schema that it planned on, with any set-up from its own file. */
  testbed: Testbed;
}

/** One added or modified statement, as the steps of a review pass it on. */
export interface Subject {
  change: LiveChange;
  finding: Finding;
  /** Null when it failed, or is of a kind that has no plan. */
  runnable: Runnable | null;
  /** The old and new form as they were compared, to be timed next. */
  compared?: { pair: Pair; before: Testbed };
}

export interface StatementContext extends ReviewContext, Databases {
  hasSchema: boolean;
  queries: DatabaseWork['queries'];
  migrations: MigrationReview;
  skipped: Skipped[];
  notes: string[];
}

export function skip(
  { finding }: Pick<Subject, 'finding'>,
  reason: string,
  detail: string,
  context: StatementContext,
): void {
  context.skipped.push({ file: finding.file, line: finding.line, reason, detail });
}
