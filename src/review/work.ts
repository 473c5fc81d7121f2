import type { SchemaProject } from '../discovery/project/schema-project.js';
import type { ChangeSource } from '../extract/change-source.js';
import type { Statement, StatementChange } from '../extract/statement.js';
import type { Config } from '../schemas/config.js';
import type { Finding } from '../schemas/finding.js';
import type { Report, Skipped } from '../schemas/report.js';
import type { MigrationPlan } from '../migrations/plan/plan-migrations.js';
import type { ReviewOptions } from './review-options.js';

/** A statement that is there at the head. */
export type LiveChange = Extract<StatementChange, { after: Statement }>;

/** What a change does to one database. */
export interface DatabaseWork {
  /** Null when the change brings the database into being. */
  base: SchemaProject | null;
  /** Null when no schema was found. */
  head: SchemaProject | null;
  /** Null when the schema is untouched. */
  plan: MigrationPlan | null;
  changes: StatementChange[];
  /** The repository's statements of this database that mention any of these names. */
  queries(side: 'base' | 'head', mentioning: string[]): Promise<Statement[]>;
}

/** All that a review has to look at, found without starting an engine. */
export interface Work {
  changes: StatementChange[];
  databases: DatabaseWork[];
  /** Statements that need no engine: removed ones, and those of another dialect. */
  unexecuted: StatementChange[];
  dbtRoots: string[];
  skipped: Skipped[];
}

export interface ReviewContext {
  source: ChangeSource;
  config: Config;
  options: ReviewOptions;
}

/** What was observed, before the policy weighs it. */
export interface Evidence {
  findings: Finding[];
  skipped: Skipped[];
  notes: string[];
}

export type ReviewEvidence = Evidence & { engine: NonNullable<Report['engine']> | null };
