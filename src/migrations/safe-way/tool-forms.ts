import type { Part } from './part.js';

interface ToolForm {
  /** The lines that open a migration. */
  header?: string;
  /** How a migration leaves its transaction: in words, and as the lines that open it. */
  outside: { how?: string; header?: string };
  /** Lines around a statement that has semicolons inside it. */
  wrap?: [string, string];
}

const ONLY_STATEMENT = { how: 'as the only statement in its file' };

/** A tool that is not here runs every migration in a transaction, for all we know. */
const FORMS: Record<string, ToolForm> = {
  plain: { outside: {} },
  supabase: { outside: ONLY_STATEMENT },
  sqitch: { outside: { how: 'with no BEGIN in its script' } },
  rails: { outside: { how: 'with disable_ddl_transaction!' } },
  django: { outside: { how: 'with atomic = False' } },
  alembic: { outside: { how: 'inside op.get_context().autocommit_block()' } },
  knex: { outside: { how: 'with config = { transaction: false }' } },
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
  dbmate: { header: '-- migrate:up', outside: { header: '-- migrate:up transaction:false' } },
  flyway: { outside: { how: 'with executeInTransaction=false in its .conf file' } },
  diesel: { outside: { how: 'alone, with run_in_transaction = false in its metadata.toml' } },
  sqlx: { outside: { ...ONLY_STATEMENT, header: '-- no-transaction' } },
  atlas: { outside: { header: '-- atlas:txmode none\n' } },
  tern: { outside: { header: '---- tern: disable-tx ----' } },
  'graphile-migrate': { outside: { ...ONLY_STATEMENT, header: '--! no-transaction' } },
  liquibase: { outside: { how: 'with runInTransaction:false on its changeset' } },
  prisma: { outside: ONLY_STATEMENT },
  'golang-migrate': { outside: ONLY_STATEMENT },
};

/** A schema file or a dump says nothing of how its migrations are run. */
const NO_TOOL = ['schema file', 'pg_dump', 'sqlc'];

export function migrationTool(tool: string): string {
  return NO_TOOL.includes(tool) ? 'plain' : tool;
}

export function toolAccepts(tool: string, parts: Part[]): boolean {
  return tool in FORMS || parts.every(({ inTransaction }) => inTransaction);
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

/** A migration for each part, as the tool wants it written. */
export function asMigrations(parts: Part[], tool: string): string {
  const { header, outside, wrap } = FORMS[tool] ?? { outside: {} };
  const ended = (sql: string): string => (wrap && sql.includes(';') ? `${wrap[0]}\n${sql};\n${wrap[1]}` : `${sql};`);
  const migration = ({ statements, inTransaction }: Part, i: number): string => {
    const which = parts.length > 1 ? `Migration ${i + 1} of ${parts.length}` : 'A migration of its own';
    const title = inTransaction ? [which] : [which, 'run outside a transaction', outside.how ?? []].flat();
    const opening = inTransaction ? header : (outside.header ?? header);
    // Some tools read their marker only on a file's first line.
    return [opening ?? [], `-- ${title.join(', ')}.`, ...statements.map(ended)].flat().join('\n');
  };
  return parts.map(migration).join('\n\n');
}
