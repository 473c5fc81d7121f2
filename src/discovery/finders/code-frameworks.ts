import { posix } from 'node:path';
import { problem } from '../../schemas/new-problem.js';
import type { Objection, Script, ToolTraits } from '../project/schema-project.js';
import { versionNumber } from '../scripts/migration-files.js';
import { withoutCommentLines } from '../scripts/settings.js';

export interface CodeMigration {
  file: string;
  text: string;
}

/** How a framework runs migrations that are written as code. */
export interface Framework {
  name: string;
  /** In the text of any of its migrations. */
  sign: RegExp;
  traits?: ToolTraits;
  /** The files that may hold its `settings`. */
  settingsFiles?: RegExp;
  transaction(text: string, settings: string): Script['transaction'];
  recordedAs(migration: CodeMigration): string | undefined;
  /** By default, the order of their names. */
  inOrder?(migrations: CodeMigration[]): CodeMigration[];
  objections?(migrations: CodeMigration[], settings: string): Objection[];
}

const byFileName = ({ file }: CodeMigration): string => posix.parse(file).name;
const byVersion = ({ file }: CodeMigration): string | undefined => versionNumber(file);

/** What a migration says of its own transaction, if anything. */
function ownChoice(text: string): Script['transaction'] | undefined {
  const choice = /\btransaction\b(?:\??:\s*\w+\s*=|\s*[:=])\s*(true|false)/.exec(text)?.[1];
  return choice === undefined ? undefined : choice === 'true' ? 'file' : 'statement';
}

function revisionsAfter(name: string, { text }: CodeMigration): string[] {
  const value = new RegExp(`^${name}\\b.*?=\\s*(\\([^)]*\\)|.*)`, 'm').exec(text)?.[1] ?? '';
  return [...value.matchAll(/["']([^"']+)["']/g)].map(([, id = '']) => id);
}

const revisionOf = (migration: CodeMigration): string | undefined => revisionsAfter('revision', migration)[0];

const TWO_HEADS = problem(
  'migration_fails',
  '`alembic upgrade head` refuses to run, since this revision and another both end the history.',
  { action: 'Set its `down_revision` to the latest revision, or add one with `alembic merge`.' },
);

const alembic: Framework = {
  name: 'alembic',
  sign: /\balembic\b/,
  settingsFiles: /(^|\/)env\.py$/,
  transaction: (_text, settings) => (/transaction_per_migration["']?\s*[=:]\s*True/.test(settings) ? 'file' : 'deploy'),
  recordedAs: revisionOf,
  inOrder(migrations) {
    const byRevision = new Map(migrations.map((one) => [revisionOf(one), one]));
    const [seen, ordered] = [new Set<CodeMigration>(), [] as CodeMigration[]];
    function visit(migration: CodeMigration | undefined): void {
      if (!migration || seen.has(migration)) return;
      seen.add(migration);
      for (const parent of revisionsAfter('down_revision', migration)) visit(byRevision.get(parent));
      ordered.push(migration);
    }
    migrations.forEach(visit);
    return ordered;
  },
  objections(migrations) {
    const parents = new Set(migrations.flatMap((one) => revisionsAfter('down_revision', one)));
    const heads = migrations.filter((one) => revisionOf(one) && !parents.has(revisionOf(one) ?? ''));
    const hasBranches = migrations.some((one) => revisionsAfter('branch_labels', one).length > 0);
    return heads.length < 2 || hasBranches
      ? []
      : heads.map(({ file }) => ({ rule: 'heads', file, line: 1, problem: TWO_HEADS }));
  },
};

const OVERRIDES = problem(
  'migration_fails',
  'TypeORM refuses to run, since this migration sets `transaction` while all migrations share one.',
  { action: "Set `migrationsTransactionMode: 'each'` on the data source." },
);

function typeormMode(settings: string): string {
  const set =
    /migrationsTransactionMode["']?\s*:\s*["'](\w+)|migration:run.*?(?:-t|--transaction)[ =](\w+)|runMigrations\(\s*\{\s*transaction:\s*["'](\w+)/;
  return set.exec(settings)?.slice(1).find(Boolean) ?? 'all';
}

function className({ text }: CodeMigration): string | undefined {
  return /\bname\s*=\s*["'](\w+\d{13})["']/.exec(text)?.[1] ?? /\bclass\s+(\w+\d{13})\b/.exec(text)?.[1];
}

const typeorm: Framework = {
  name: 'typeorm',
  sign: /\btypeorm\b|\bqueryRunner\.query\(/,
  settingsFiles:
    /(^|\/)(package\.json|[^/]*(data-?source|orm|database|db|connection|app\.module|config|migrate)[^/]*\.([cm]?[jt]s|json))$/i,
  transaction(text, settings) {
    const mode = typeormMode(settings);
    return ownChoice(text) ?? (mode === 'all' ? 'deploy' : mode === 'each' ? 'file' : 'statement');
  },
  recordedAs: className,
  inOrder(migrations) {
    const time = (one: CodeMigration): number => Number(className(one)?.slice(-13));
    return migrations.every(className) ? migrations.toSorted((a, b) => time(a) - time(b)) : migrations;
  },
  objections: (migrations, settings) =>
    migrations
      .filter(({ text }) => typeormMode(settings) === 'all' && ownChoice(withoutCommentLines(text)))
      .map(({ file }) => ({ rule: 'overrides', file, line: 1, problem: OVERRIDES })),
};

const DISABLED = /disableTransactions["']?\s*:\s*true/;

/** The first whose sign shows is taken. */
export const FRAMEWORKS: Framework[] = [
  alembic,
  {
    name: 'rails',
    sign: /ActiveRecord::Migration/,
    transaction: (text) => (text.includes('disable_ddl_transaction!') ? 'statement' : 'file'),
    recordedAs: byVersion,
  },
  {
    name: 'django',
    sign: /\bdjango\.db\b/,
    transaction: (text) => (/atomic\s*=\s*False/.test(text) ? 'statement' : 'file'),
    recordedAs: byFileName,
  },
  typeorm,
  {
    name: 'knex',
    sign: /\bknex\b/i,
    traits: { allOrEach: true },
    settingsFiles: /(^|\/)[^/]*(knex|database|db|migrate)[^/]*\.[cm]?[jt]s$/i,
    transaction: (text, settings) => ownChoice(text) ?? (DISABLED.test(settings) ? 'statement' : 'deploy'),
    recordedAs: byFileName,
  },
  {
    name: 'kysely',
    sign: /\bkysely\b/,
    settingsFiles: /(^|\/)[^/]*(kysely|database|db|migrat(e|or))[^/]*\.[cm]?[jt]s$/i,
    transaction: (_text, settings) => (DISABLED.test(settings) ? 'statement' : 'deploy'),
    recordedAs: byFileName,
  },
  {
    name: 'goose',
    sign: /\bgoose\./,
    transaction: (text) => (/NoTx/.test(text) ? 'statement' : 'file'),
    recordedAs: byVersion,
  },
];
