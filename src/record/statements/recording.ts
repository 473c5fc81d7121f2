import type { CallSite, Frame } from './call-site.js';
import type { Template, Values } from './template.js';

/** The values of one call. They are the user's rows. */
export interface Sample {
  values: Values;
  /** The `Date.now()` of the call, which tells a value that follows the clock from a fixed one. */
  at: number;
}

/** The longest run of calls that took their values, one each, from the rows of an earlier result. */
export interface Repeats {
  calls: number;
  rows: number;
  /** The index of the statement that returned those rows. */
  source: number;
  /** Both came from one line of a test, or from none, so the loop is not the test's own. */
  inOneCall: boolean;
}

/** All the calls of one statement from one place. */
export interface RecordedStatement {
  template: Template;
  /** The application's frames. Empty when a test sent it, or when nothing says where it came from. */
  site: CallSite;
  /** Some of the lines of tests that led to it. */
  tests: Frame[];
  calls: number;
  /** How many of them the server refused. */
  failures: number;
  /** The first few that differ. */
  samples: Sample[];
  repeats?: Repeats;
}

/** The application's statements within one transaction, by index, each with its values. */
export interface RecordedTransaction {
  statements: { index: number; values: Values }[];
  isolation: string | null;
}

/** A statement that builds a schema, with its values written in. */
export interface SchemaStatement {
  sql: string;
  frames: Frame[];
  /** The rows of a `COPY … FROM STDIN`, in Base64. */
  copied?: string;
}

export interface SchemaTransaction {
  database: string;
  session: number;
  statements: SchemaStatement[];
  /** False for a statement that was sent outside any transaction block. */
  isBlock: boolean;
  /** It was rolled back because its last statement failed. */
  failed?: boolean;
}

/** What the commands sent at one revision. Plain data, so that it can be stored. */
export interface Recording {
  /** The names of the database and of the role that they were given. */
  names: [database: string, role: string];
  /** What `--setup` and `--migrate` committed, in order. */
  migrated: SchemaTransaction[];
  /** The DDL of `--run`, for tests that build their schema themselves. */
  builtByRun: SchemaTransaction[];
  statements: RecordedStatement[];
  transactions: RecordedTransaction[];
}
