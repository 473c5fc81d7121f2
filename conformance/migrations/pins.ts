import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  cargoProgram,
  debianPackages,
  goProgram,
  installed,
  mavenPackages,
  npmPackages,
  pythonPackages,
} from '../support/install.js';
import { run } from '../support/run.js';

const JDBC_DRIVER = 'org.postgresql:postgresql:42.7.15';
const GOOSE_LEAVES_OUT = ['clickhouse', 'libsql', 'mssql', 'mysql', 'sqlite3', 'vertica', 'ydb', 'azuresql'];

export const fixturePath = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const fixture = (name: string) => readFileSync(fixturePath(name), 'utf8');

/** The version of each tool that querydoc's model is held to. Each installs it if needed, and says where it is. */
export const install = {
  async flyway() {
    const jars = await mavenPackages('flyway', [
      'org.flywaydb:flyway-core:13.13.0',
      'org.flywaydb:flyway-database-postgresql:13.13.0',
      'tools.jackson.core:jackson-databind:3.1.8',
      JDBC_DRIVER,
    ]);
    const main = await installed('flyway-main', fixture('runners/Flyway.java'), (folder) =>
      run(['javac', '-cp', jars, '-d', folder, fixturePath('runners/Flyway.java')]),
    );
    return `${jars}:${main}`;
  },
  liquibase: () =>
    mavenPackages('liquibase', ['org.liquibase:liquibase-core:4.33.0', 'info.picocli:picocli:4.7.7', JDBC_DRIVER]),
  goose: () =>
    goProgram(
      'goose',
      'github.com/pressly/goose/v3/cmd/goose@v3.30.2',
      GOOSE_LEAVES_OUT.map((name) => `no_${name}`),
    ),
  golangMigrate: () =>
    goProgram('golang-migrate', 'github.com/golang-migrate/migrate/v4/cmd/migrate@v4.20.1', ['postgres']),
  sqlx: () => cargoProgram('sqlx', 'sqlx-cli@0.9.1', ['postgres']),
  node: () =>
    npmPackages('migration-tools', {
      dbmate: '2.36.0',
      'drizzle-orm': '0.45.4',
      knex: '3.3.0',
      typeorm: '1.1.4',
      pg: '8.23.1',
    }),
  kysely: () => npmPackages('kysely-migrator', { kysely: '0.28.8', pg: '8.23.1' }),
  alembic: () => pythonPackages('alembic', ['alembic==1.20.1', 'sqlalchemy==2.1.9', 'psycopg2-binary==2.9.13']),
  rails: () => debianPackages('rails', ['ruby-activerecord', 'ruby-pg']),
  async prismaSplitter() {
    const pins = ['Cargo.toml', 'src/main.rs'].map((file) => fixture(`prisma-splitter/${file}`));
    const folder = await installed('prisma-splitter', pins, (cwd) => {
      cpSync(fixturePath('prisma-splitter'), cwd, { recursive: true });
      return run(['cargo', 'build', '--quiet'], { cwd });
    });
    return join(folder, 'target/debug/prisma-splitter');
  },
};
