import { join } from 'node:path';
import { scanStatements } from '../../src/sql/split.js';
import { fixturePath, install } from './pins.js';

/** A migration in no tool's form. */
export interface Migration {
  version: number;
  title: string;
  sql: string;
  /** Asks the tool for no transaction. */
  outside?: boolean;
  /** Words from a safe way, which say how to write it. */
  how?: string;
}

export type Files = Record<string, string>;

export interface RealTool {
  /** A repository with these migrations. `advice` may ask for settings. */
  write(migrations: Migration[], advice?: string): Files;
  command(url: URL): Promise<{ command: string[]; env?: NodeJS.ProcessEnv }>;
}

const each = (migrations: Migration[], file: (one: Migration, at: number) => Files): Files =>
  Object.assign({}, ...migrations.map(file));
const name = ({ version, title }: Migration) => `${version}_${title}`;
const literals = ({ sql }: Migration) => [...scanStatements(sql)].map((piece) => JSON.stringify(piece.sql));
const asks = ({ outside, how = '' }: Migration, words: string) => outside || how.includes(words);
const jdbc = ({ host, pathname }: URL) => `jdbc:postgresql://${host}${pathname}`;
const java = (classPath: string) => ['java', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', classPath];
const inNode =
  (tool: string, modules = install.node) =>
  async () => ({
    command: [process.execPath, fixturePath('runners/migrate.cjs'), tool],
    env: { NODE_PATH: await modules() },
  });

export const TOOLS: Record<string, RealTool> = {
  goose: {
    write: (migrations) =>
      each(migrations, (one) => ({
        [`migrations/${name(one)}.sql`]: one.how
          ? one.sql
          : `${one.outside ? '-- +goose NO TRANSACTION\n' : ''}-- +goose Up\n${one.sql}\n`,
      })),
    command: async (url) => ({
      command: [join(await install.goose(), 'goose'), '-dir', 'migrations', 'postgres', url.href, 'up'],
    }),
  },
  dbmate: {
    write: (migrations) =>
      each(migrations, (one) => ({
        [`db/migrations/${name(one)}.sql`]: one.how
          ? one.sql
          : `-- migrate:up${one.outside ? ' transaction:false' : ''}\n${one.sql}\n-- migrate:down\n`,
      })),
    command: async () => ({ command: [join(await install.node(), '.bin/dbmate'), '--no-dump-schema', 'migrate'] }),
  },
  'golang-migrate': {
    write: (migrations) => each(migrations, (one) => ({ [`migrations/${name(one)}.up.sql`]: one.sql })),
    command: async (url) => ({
      command: [join(await install.golangMigrate(), 'migrate'), '-path', 'migrations', '-database', url.href, 'up'],
    }),
  },
  sqlx: {
    write: (migrations) => ({
      'Cargo.toml': '[dependencies]\nsqlx = { version = "0.9", features = ["postgres"] }',
      ...each(migrations, (one) => ({
        [`migrations/${name(one)}.sql`]: (one.outside ? '-- no-transaction\n' : '') + one.sql,
      })),
    }),
    command: async () => ({ command: [join(await install.sqlx(), 'sqlx'), 'migrate', 'run'] }),
  },
  flyway: {
    write: (migrations, advice = '') => ({
      'flyway.conf': `flyway.locations=filesystem:db/migration\n${/flyway\.[\w.]+=\w+/.exec(advice)?.[0] ?? ''}`,
      ...each(migrations, (one) => {
        const file = `db/migration/V${one.version}__${one.title}.sql`;
        const setting = 'executeInTransaction=false';
        return { [file]: one.sql, ...(asks(one, setting) && { [`${file}.conf`]: setting }) };
      }),
    }),
    command: async (url) => ({
      command: [...java(await install.flyway()), 'Flyway', jdbc(url), url.username, url.password],
    }),
  },
  liquibase: {
    write: (migrations) => ({
      'db/changelog/master.yaml': `databaseChangeLog:\n${migrations.map((one) => `  - include: { file: db/changelog/${name(one)}.sql }\n`).join('')}`,
      ...each(migrations, (one) => {
        const attributes = one.outside ? ['runInTransaction:false'] : (one.how?.match(/\w+:false/g) ?? []);
        return {
          [`db/changelog/${name(one)}.sql`]: `--liquibase formatted sql\n--changeset ann:1 ${attributes.join(' ')}\n${one.sql}\n`,
        };
      }),
    }),
    command: async (url) => ({
      command: [...java(await install.liquibase()), 'liquibase.integration.commandline.LiquibaseCommandLine', 'update'],
      env: {
        LIQUIBASE_ANALYTICS_ENABLED: 'false',
        LIQUIBASE_COMMAND_CHANGELOG_FILE: 'db/changelog/master.yaml',
        LIQUIBASE_COMMAND_URL: jdbc(url),
        LIQUIBASE_COMMAND_USERNAME: url.username,
        LIQUIBASE_COMMAND_PASSWORD: url.password,
      },
    }),
  },
  drizzle: {
    write: (migrations) => ({
      'drizzle/meta/_journal.json': JSON.stringify({
        dialect: 'postgresql',
        entries: migrations.map((one) => ({ when: one.version * 1000, tag: name(one) })),
      }),
      ...each(migrations, (one) => ({
        [`drizzle/${name(one)}.sql`]: [...scanStatements(one.sql)]
          .map(({ sql }) => `${sql};`)
          .join('--> statement-breakpoint\n'),
      })),
    }),
    command: inNode('drizzle'),
  },
  knex: {
    write: (migrations) => ({
      'knexfile.js': "module.exports = { client: 'pg' };",
      ...each(migrations, (one) => ({
        [`migrations/${name(one)}.js`]: [
          'exports.up = async (knex) => {',
          ...literals(one).map((sql) => `  await knex.raw(${sql});`),
          '};\nexports.down = async () => {};',
          asks(one, 'config = { transaction: false }') ? 'exports.config = { transaction: false };' : '',
        ].join('\n'),
      })),
    }),
    command: inNode('knex'),
  },
  typeorm: {
    write: (migrations, advice = '') => ({
      'data-source.js': `module.exports = { type: 'postgres', ${/migrationsTransactionMode: '\w+'/.exec(advice)?.[0] ?? ''} };`,
      ...each(migrations, (one) => ({
        [`migrations/${1700000000000 + one.version}-${one.title}.js`]: [
          `exports.Migration = class ${one.title}${1700000000000 + one.version} {`,
          asks(one, 'transaction = false') ? '  transaction = false;' : '',
          '  async up(queryRunner) {',
          ...literals(one).map((sql) => `    await queryRunner.query(${sql});`),
          '  }\n};',
        ].join('\n'),
      })),
    }),
    command: inNode('typeorm'),
  },
  kysely: {
    write: (migrations) =>
      each(migrations, (one) => ({
        [`migrations/${name(one)}.js`]: [
          "const { sql } = require('kysely');\nexports.up = async (db) => {",
          ...literals(one).map((sql) => `  await sql.raw(${sql}).execute(db);`),
          '};',
        ].join('\n'),
      })),
    command: inNode('kysely', install.kysely),
  },
  alembic: {
    write: (migrations, advice = '') => ({
      'alembic.ini': '[alembic]\nscript_location = alembic',
      'alembic/env.py': `import os
from alembic import context
from sqlalchemy import create_engine

with create_engine(os.environ["DATABASE_URL"].replace("postgres:", "postgresql+psycopg2:")).connect() as connection:
    context.configure(connection=connection, ${/transaction_per_migration=True/.exec(advice)?.[0] ?? ''})
    with context.begin_transaction():
        context.run_migrations()
`,
      ...each(migrations, (one, at) => {
        const block = asks(one, 'autocommit_block()') ? ['    with op.get_context().autocommit_block():'] : [];
        return {
          [`alembic/versions/${name(one)}.py`]: [
            `from alembic import op\nrevision = "r${one.version}"`,
            `down_revision = ${at > 0 ? `"r${migrations[at - 1].version}"` : 'None'}\ndef upgrade():`,
            ...block,
            ...literals(one).map((sql) => `${'    '.repeat(block.length + 1)}op.execute(${sql})`),
          ].join('\n'),
        };
      }),
    }),
    command: async () => ({ command: [join(await install.alembic(), 'alembic'), 'upgrade', 'head'] }),
  },
  rails: {
    write: (migrations) =>
      each(migrations, (one) => ({
        [`db/migrate/${name(one)}.rb`]: [
          `class ${one.title[0].toUpperCase()}${one.title.slice(1)} < ActiveRecord::Migration[6.1]`,
          asks(one, 'disable_ddl_transaction!') ? '  disable_ddl_transaction!' : '',
          '  def up',
          ...literals(one).map((sql) => `    execute ${sql}`),
          '  end\nend',
        ].join('\n'),
      })),
    command: async () => (await install.rails(), { command: ['ruby', fixturePath('runners/migrate.rb')] }),
  },
};
