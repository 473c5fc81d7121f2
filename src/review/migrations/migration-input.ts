import type { SchemaProject } from '../../discovery/project/schema-project.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Statement, StatementChange } from '../../extract/statement.js';
import type { Finding } from '../../schemas/finding.js';
import type { Skipped } from '../../schemas/report.js';
import type { Statistics } from '../../schemas/statistics.js';
import type { MigrationPlan } from '../../migrations/plan/plan-migrations.js';

export interface MigrationInput {
  plan: MigrationPlan;
  /** The head's project. */
  project: SchemaProject;
  base: Testbed;
  head: Testbed;
  statistics: Statistics | null;
  /** A `Date.now()` after which searches, timings and the safe way stop. Observation always runs. */
  deadline: number;
  /** The repository's statements of this database that mention any of these names. */
  queries: (side: 'base' | 'head', mentioning: string[]) => Promise<Statement[]>;
  /** The statements that the change itself touched, which are reviewed elsewhere. */
  changes: StatementChange[];
  onProgress?: (message: string) => void;
}

export interface MigrationReview {
  findings: Finding[];
  skipped: Skipped[];
  notes: string[];
  /** Keys of the tables and views that differ between base and head. */
  affectedTables: string[];
  /** The new migrations as statements that run inside one transaction; null when they have no such form. */
  carry: string[] | null;
}
