import { plainLexemes } from '../../sql/tokens.js';
import type { Part } from './part.js';

interface ToolForm {
  /** The lines that open a migration, and those that close it. */
  header?: string;
  footer?: string;
  /** How a migration leaves its transaction: in words, and as the lines that open it. Left out where none can. */
  outside?: { how?: string; header?: string; concurrently?: string };
  /** Lines around a statement that has semicolons inside it. */
  wrap?: [string, string];
  /** The same in words, for a whole migration. */
  whole?: string;
  /** It may open no transaction by itself. */
  needsBlock?: boolean;
  /** What makes it commit after each migration, where it runs all in one transaction. By default, a deploy for each. */
  apart?: string;
  /** One migration outside the transaction does that. */
  apartWhenOutside?: boolean;
}

const ONLY_STATEMENT = { how: 'as the only statement in its file' };
const OWN_DEPLOYS = 'deploy each of these on its own, before you merge the next';

/** A tool that is not here runs every migration in a transaction, for all we know. */
const FORMS: Record<string, ToolForm> = {
  plain: { outside: {} },
  supabase: { outside: ONLY_STATEMENT },
  sqitch: { needsBlock: true, outside: { how: 'with no BEGIN in its script' } },
  rails: { outside: { how: 'with disable_ddl_transaction!' } },
  django: { outside: { how: 'with atomic = False' } },
  alembic: {
    outside: { how: 'inside op.get_context().autocommit_block()' },
    apart: 'set transaction_per_migration=True in env.py',
  },
  typeorm: {
    outside: { how: 'with transaction = false in its class' },
    apart: "set migrationsTransactionMode: 'each'",
  },
  knex: { outside: { how: 'with config = { transaction: false }' }, apartWhenOutside: true },
  sequelize: { outside: { how: 'with no `transaction` option' } },
  goose: {
    header: '-- +goose Up',
    outside: { header: '-- +goose NO TRANSACTION\n-- +goose Up' },
    wrap: ['-- +goose StatementBegin', '-- +goose StatementEnd'],
  },
  'sql-migrate': {
    header: '-- +migrate Up',
    outside: { header: '-- +migrate Up notransaction' },
    wrap: ['-- +migrate StatementBegin', '-- +migrate StatementEnd'],
  },
  dbmate: {
    header: '-- migrate:up',
    footer: '-- migrate:down',
    outside: { ...ONLY_STATEMENT, header: '-- migrate:up transaction:false' },
  },
  flyway: {
    outside: {
      how: 'with executeInTransaction=false in its .conf file',
      concurrently: 'flyway.postgresql.transactional.lock=false',
    },
  },
  diesel: { outside: { how: 'alone, with run_in_transaction = false in its metadata.toml' } },
  sqlx: { outside: { ...ONLY_STATEMENT, header: '-- no-transaction' } },
  atlas: { outside: { header: '-- atlas:txmode none\n' } },
  tern: { outside: { header: '---- tern: disable-tx ----' } },
  'graphile-migrate': { outside: { ...ONLY_STATEMENT, header: '--! no-transaction' } },
  liquibase: {
    outside: { how: 'with runInTransaction:false splitStatements:false on its changeset' },
    whole: 'with splitStatements:false on its changeset',
  },
  prisma: { needsBlock: true, outside: ONLY_STATEMENT },
  'golang-migrate': { outside: ONLY_STATEMENT },
};

/** A schema file or a dump says nothing of how its migrations are run. */
const NO_TOOL = ['schema file', 'pg_dump', 'sqlc'];

export function migrationTool(tool: string): string {
  return NO_TOOL.includes(tool) ? 'plain' : tool;
}

export function toolAccepts(tool: string, parts: Part[]): boolean {
  return FORMS[tool]?.outside !== undefined || parts.every(({ inTransaction }) => inTransaction);
}

/** One script in which each statement commits on its own, unless it is in a block. */
export function asStatements(parts: Part[]): string {
  const text = ({ statements }: Part): string[] =>
    statements.length > 1 ? ['BEGIN', ...statements, 'COMMIT'] : statements;
  return parts
    .flatMap(text)
    .map((sql) => `${sql};`)
    .join('\n');
}

/** A migration for each part, as the tool wants it written. With `sharesCommit`, it would run them all in one transaction. */
export function asMigrations(parts: Part[], tool: string, sharesCommit: boolean): string {
  const {
    header,
    footer,
    outside = {},
    wrap,
    whole,
    needsBlock,
    apart = OWN_DEPLOYS,
    apartWhenOutside,
  } = FORMS[tool] ?? {};
  const ended = (sql: string): string => (wrap && sql.includes(';') ? `${wrap[0]}\n${sql};\n${wrap[1]}` : `${sql};`);
  const migration = ({ statements, inTransaction, scans }: Part, i: number): string => {
    const isOutside = !inTransaction || (sharesCommit && apartWhenOutside && scans);
    const setting = statements.some((sql) => plainLexemes(sql).includes('concurrently')) && outside.concurrently;
    const title = [
      parts.length > 1 ? `Migration ${i + 1} of ${parts.length}` : 'A migration of its own',
      isOutside && 'run outside a transaction',
      isOutside ? outside.how : statements.some((sql) => sql.includes(';')) && whole,
      isOutside && setting && `and with ${setting}`,
    ];
    const opening = isOutside ? (outside.header ?? header) : header;
    const body = needsBlock && statements.length > 1 ? ['BEGIN', ...statements, 'COMMIT'] : statements;
    // Some tools read their marker only on a file's first line.
    return [opening ?? [], `-- ${title.filter(Boolean).join(', ')}.`, ...body.map(ended), footer ?? []]
      .flat()
      .join('\n');
  };
  const first = sharesCommit && !apartWhenOutside ? [`-- Pending migrations share one transaction, so ${apart}.`] : [];
  return [...first, ...parts.map(migration)].join('\n\n');
}
