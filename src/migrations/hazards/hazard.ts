import type { AlteredValue } from '../observe/altered-value.js';
import type { ObservedStep } from '../observe/observer.js';
import type { Problem } from '../../schemas/finding.js';
import type { Catalog } from '../../sql/catalog.js';

export interface TableSize {
  rows: number;
  /** Statistics show a table to be small or large. Rows on the clone can only show that it is large. */
  source: 'statistics' | 'data';
}

/** What became of stored values. Columns are named `table.column`, as they were before the migrations. */
export interface ValueEvidence {
  /** Columns, and whole tables, whose values were all written somewhere else. */
  copied: Set<string>;
  altered: Map<string, AlteredValue>;
}

export interface HazardContext {
  /** Every step of the new migrations, in order. */
  steps: ObservedStep[];
  /** The schema before them. */
  catalog: Catalog;
  /** Production's, as far as it is known. */
  sizeOf(table: string): TableSize | null;
  values: ValueEvidence;
  engineMajor: number;
  /** The major version that the repository names, and where. */
  production: { major: number; file: string } | null;
}

/** Turns what was observed of one statement into problems. It is pure. */
export type Hazard = (step: ObservedStep, context: HazardContext) => Problem[];
