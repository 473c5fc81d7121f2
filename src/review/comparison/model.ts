import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Comparison, Excuse } from './comparison.js';

/** A dbt model that reads a changed one, at any distance. */
export interface Downstream {
  name: string;
  file: string;
  reads: string[];
  /** Where to say that it breaks. Null when it changed too, and so is judged already. */
  untried: Comparison | null;
  /** Null when it is too far away to be built. */
  compare: (() => Promise<Comparison>) | null;
}

/** A data test, as statements that return rows when it fails. */
export interface ModelTest {
  name: string;
  file: string;
  reads: string[];
  onlyWarns: boolean;
  isNew: boolean;
  /** Null when it can't be run on the base's models. */
  before: string | null;
  after: string;
  /** With the project's rows, where it has them. */
  testbed: Testbed;
  /** The change took away a column that it reads. */
  error?: SqlError;
}

export interface TestSuite {
  empty: Testbed;
  tests: ModelTest[];
  unrun: { name: string; why: string }[];
  /** One statement that returns the place in `tests` of each that fails. */
  failingAmong(side: 'base' | 'head', tests: ModelTest[]): string;
}

export interface UnitTestRun extends Record<'before' | 'after', { expected: string; actual: string } | null> {
  name: string;
  file: string;
  unsupported: string | null;
  isNew: boolean;
  /** None of the types that it runs with is a guess. */
  isExact: boolean;
}

/** In the inputs of `IncrementalRuns`, it says before which run a row arrives: 1 or 2. */
export const RUN_COLUMN = 'dbt_run';

/** What a model holds after its first run, after a second, and after a full refresh in place of the second. */
export type TwoRuns = Record<'first' | 'incremental' | 'refreshed', string>;

export interface IncrementalRuns {
  testbed: Testbed;
  /** Queries that reach a row of each run, for the search to aim at. */
  aims: string[];
  /** Null for a new model. */
  before: TwoRuns | null;
  after: TwoRuns;
}

/** What the checks of a changed dbt model need. Each part is prepared only when it is asked for. */
export interface DbtModel {
  name: string;
  /** The columns that its tests or its `unique_key` say are unique. */
  keys: string[][];
  /** Nearest first. */
  downstream: Downstream[];
  /** Null when there are none. */
  ownTests: (() => Promise<TestSuite>) | null;
  downstreamTests: (() => Promise<TestSuite>) | null;
  unitTests(): Promise<{ testbed: Testbed; runs: UnitTestRun[] } | null>;
  /** Null unless it is incremental. */
  incrementalRuns: (() => Promise<IncrementalRuns | Excuse>) | null;
}
