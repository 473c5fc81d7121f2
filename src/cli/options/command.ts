import type { EngineName } from '../../schemas/config.js';

/** Every flag of the program, as commander hands them over. Each command reads its own. */
export type Flags = Record<string, string | number | boolean | undefined> & {
  schema?: string;
  data?: string;
  stats?: string;
  engine?: EngineName;
  cloneUrl?: string;
  sourceUrl?: string;
  allowProductionClone?: boolean;
  budget?: number;
  /** Seconds for one statement. */
  timeout?: number;
  transaction?: 'file' | 'statement';
  format: 'text' | 'markdown' | 'json' | 'sarif';
  mode?: 'evidence-only' | 'strict' | 'verified';
  seed?: number;
  config?: string;
};

export interface OwnFlag {
  /** As commander takes it, such as `--candidate <file>`. */
  flag: string;
  description: string;
  /** A number that is zero or more. */
  number?: boolean;
}

/** A command's file imports nothing heavy at its top, so that `--help` stays quick: `run` imports what it needs. */
export interface Command {
  /** As commander takes it, such as `verify <before> <after>`. */
  usage: string;
  summary: string;
  /** Whether it takes the shared flags, such as `--schema` and `--engine`. */
  sharedFlags: boolean;
  flags?: OwnFlag[];
  /** Gives the exit code. A thrown error is printed and exits 2. */
  run(args: string[], flags: Flags): Promise<number>;
}
