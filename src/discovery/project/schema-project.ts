import type { TransactionMode } from '../../schemas/config.js';
import { DEFAULT_DIALECT, type DialectName } from '../../sql/dialect.js';
import type { ErrorKind } from '../../sql/dialects/standard/error-kinds.js';

/** One file, or one literal in a source file, that builds part of a schema. */
export interface Script {
  file: string;
  /** What its tool knows it by, such as the version. It survives a move to another folder. */
  id: string;
  /** A dump or `schema.sql` states the whole schema: a change to it says nothing of locks. */
  kind: 'migration' | 'repeatable' | 'snapshot';
  /** The up part with templates filled in. Lines keep their places, counted from `line`. */
  sql: string;
  line: number;
  transaction: TransactionMode;
  down: { file: string; sql: string } | null;
  /** An upgrade for existing databases, whose result the project's snapshot already holds. Building leaves it out. */
  inSnapshot?: boolean;
}

/** One database of a repository. */
export interface SchemaProject {
  /** The file or folder that it was found at. */
  root: string;
  /** Such as `plain`, `goose`, `flyway` or `prisma`. */
  tool: string;
  dialect: DialectName;
  /** What its tool would have made first: schemas, `search_path`, its own tables. */
  prelude: string[];
  /** In the order that its tool runs them. */
  scripts: Script[];
  /** Every file that belongs to it and holds no queries: scripts, down files and twin copies. */
  files: string[];
  /** The template values used, to be used for its queries too. */
  variables: Record<string, string>;
  /** The PostgreSQL major version that the repository names, and where. */
  postgresVersion: { major: number; file: string } | null;
  /** Parts known to be out of reach, such as migrations written as code. */
  gaps: SchemaGap[];
  /** The user named `root`, so it is an error when nothing builds from it. */
  explicit?: boolean;
  /** Folders and files whose queries its tool's config binds to it. */
  queryPaths?: string[];
  /** Twin copies of it, and dumps of it that lie beside its migrations. */
  twins?: string[];
  /** Migrations that are wholly or partly code, so that a change to one can't be fully reviewed. */
  codeFiles?: string[];
  /** Bare names of the tables and views that its scripts create at some point, in lower case. */
  tables?: string[];
}

/** Something that could not be built. A statement that needs it is skipped, never blamed. */
export interface SchemaGap {
  file: string;
  line: number;
  /** Bare names of the tables, columns, types, functions or extensions that are missing; empty when unknown. */
  objects: string[];
  reason: string;
  /** Set when `objects` are columns, constraints or indexes of this table, which itself exists. */
  table?: string;
  /** Names that it may have defined, when it can't be told which. A `*` stands for any text. */
  mayDefine?: string[];
  /** Of the error that the statement failed with. */
  error?: { kind: ErrorKind; code: string; missing?: string };
}

export function emptyProject(): SchemaProject {
  const nothing = { prelude: [], scripts: [], files: [], variables: {}, gaps: [] };
  return { root: '.', tool: 'plain', dialect: DEFAULT_DIALECT, postgresVersion: null, ...nothing };
}

export function snapshotScript(file: string, sql: string, id = file): Script {
  return { file, id, kind: 'snapshot', sql, line: 1, transaction: 'statement', down: null };
}
