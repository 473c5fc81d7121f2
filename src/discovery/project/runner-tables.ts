/** The tables in which migration tools note what they have run, with their columns. No script creates them. */
export const RUNNER_TABLES: Record<string, string> = {
  __diesel_schema_migrations: 'version varchar(50) PRIMARY KEY, run_on timestamp NOT NULL DEFAULT now()',
  __drizzle_migrations: 'id serial PRIMARY KEY, hash text NOT NULL, created_at bigint',
  _prisma_migrations: `id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, migration_name varchar(255) NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(), finished_at timestamptz, rolled_back_at timestamptz, logs text,
    applied_steps_count integer NOT NULL DEFAULT 0`,
  _sqlx_migrations: `version bigint PRIMARY KEY, description text NOT NULL, success boolean NOT NULL,
    installed_on timestamptz NOT NULL DEFAULT now(), checksum bytea NOT NULL, execution_time bigint NOT NULL`,
  alembic_version: 'version_num varchar(32) PRIMARY KEY',
  flyway_schema_history: `installed_rank integer PRIMARY KEY, version varchar(50), description varchar(200),
    type varchar(20), script varchar(1000), checksum integer, installed_by varchar(100),
    installed_on timestamp NOT NULL DEFAULT now(), execution_time integer, success boolean`,
  goose_db_version: `id serial PRIMARY KEY, version_id bigint NOT NULL, is_applied boolean NOT NULL,
    tstamp timestamp DEFAULT now()`,
  gorp_migrations: 'id text PRIMARY KEY, applied_at timestamptz',
  knex_migrations: 'id serial PRIMARY KEY, name varchar(255), batch integer, migration_time timestamptz',
  migrations: 'id integer PRIMARY KEY, name text, hash text, executed_at timestamp DEFAULT now()',
  schema_migrations: 'version text PRIMARY KEY, dirty boolean NOT NULL DEFAULT false',
  schema_version: 'version integer NOT NULL',
};

/** Whether a tool makes this table for its own notes. */
export function isRunnerTable(name: string): boolean {
  return (
    Object.hasOwn(RUNNER_TABLES, name) ||
    /^(ar_internal_metadata|databasechangelog(lock)?|knex_migrations_lock)$/.test(name)
  );
}

/** These go by the same name in several tools, each with other columns. */
const AMBIGUOUS = ['migrations', 'schema_migrations', 'schema_version'];

/** The CREATE of a tool's table, where its name alone says which columns it has. */
export function runnerTable(name: string): string | undefined {
  const isKnown = Object.hasOwn(RUNNER_TABLES, name) && !AMBIGUOUS.includes(name);
  return isKnown ? `CREATE TABLE ${name} (${RUNNER_TABLES[name]})` : undefined;
}
