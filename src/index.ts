import type { Flags } from './cli/options/command.js';
import type { EngineName, Mode, TransactionMode } from './schemas/config.js';
import type { Optimization } from './schemas/optimization.js';
import type { Report } from './schemas/report.js';
import type { Verification } from './verify/verify-pair.js';

export { UserError } from './schemas/user-error.js';
export type { Finding, Problem } from './schemas/finding.js';
export type { Rows, Timing } from './schemas/rows.js';
export type { Optimization, Report, Verification };

/** The shared flags of the command line. Paths start at the process's current folder. */
export interface Settings {
  schema?: string;
  data?: string;
  stats?: string;
  config?: string;
  engine?: EngineName;
  cloneUrl?: string;
  allowProductionClone?: boolean;
  transaction?: TransactionMode;
  mode?: Mode;
  seed?: number;
  /** Seconds for search, timing and rewrites. */
  budget?: number;
  /** Seconds for one statement. */
  timeout?: number;
}

function flagsOf(settings: Settings): Flags {
  return {
    ...settings,
    cloneUrl: settings.cloneUrl ?? process.env.QUERYDOC_CLONE_URL,
    sourceUrl: process.env.QUERYDOC_SOURCE_URL,
    format: 'json',
  };
}

/** Reviews a git range, as `querydoc review` does. */
export async function review(
  options: Settings & { cwd?: string; base?: string; head?: string; title?: string } = {},
): Promise<Report> {
  const { reviewRange } = await import('./cli/run/review-flags.js');
  return reviewRange(options.cwd ?? process.cwd(), flagsOf(options));
}

/** Compares two statements, given as text, as `querydoc verify` does. */
export async function verify(options: Settings & { before: string; after: string }): Promise<Verification> {
  const [{ onlyStatement }, { verifyInWorkspace }] = await Promise.all([
    import('./extract/files/only-statement.js'),
    import('./cli/run/verify-in-workspace.js'),
  ]);
  const pair = {
    before: await onlyStatement(options.before, 'before'),
    after: await onlyStatement(options.after, 'after'),
  };
  return verifyInWorkspace(pair, flagsOf(options));
}

/** Looks for a verified faster rewrite of a SELECT, given as text, as `querydoc optimize` does. */
export async function optimize(options: Settings & { sql: string; candidate?: string }): Promise<Optimization> {
  const { onlyStatement } = await import('./extract/files/only-statement.js');
  const { requireSchema, withWorkspace } = await import('./cli/run/workspace.js');
  const { optimize: run } = await import('./optimize/optimize.js');
  const { optionsFromConfig } = await import('./optimize/gate/config-options.js');
  const side = await onlyStatement(options.sql, 'sql');
  const candidate = options.candidate && (await onlyStatement(options.candidate, 'candidate')).sql;
  return withWorkspace(flagsOf(options), ({ testbed, config }) => {
    requireSchema(testbed, [side.sql]);
    const deadline = Date.now() + (options.budget ?? 60) * 1000;
    return run(testbed, side, { ...optionsFromConfig(config), candidate, deadline, thorough: true });
  });
}
