import { readFileSync } from 'node:fs';
import type { DataSource } from '../../src/clone-provisioning/data-source.js';
import type { Engine } from '../../src/clone-provisioning/engine.js';
import type { SchemaProject, Script } from '../../src/discovery/project/schema-project.js';
import type { Statement, StatementChange } from '../../src/extract/statement.js';
import { planMigrations } from '../../src/migrations/plan/plan-migrations.js';
import type { SchemaChange } from '../../src/migrations/deploy/schema-change.js';
import { Budget } from '../../src/review/budget.js';
import { databaseOf } from '../../src/review/databases/files/open-database.js';
import type { Findings } from '../../src/review/findings/assemble.js';
import { reviewDatabase } from '../../src/review/review-database.js';
import { memorySource } from '../../src/extract/memory-source.js';
import type { Statistics } from '../../src/schemas/statistics.js';

export function script(id: string, sql: string, more: Partial<Script> = {}): Script {
  return { file: `db/${id}.sql`, id, kind: 'migration', sql, line: 1, transaction: 'file', down: null, ...more };
}

export function project(scripts: Script[], more: Partial<SchemaProject> = {}): SchemaProject {
  const empty = { prelude: [], files: [], variables: {}, postgresVersion: null, gaps: [] };
  return { root: 'db', tool: 'plain', dialect: 'postgres', scripts, ...empty, ...more };
}

export function query(name: string, sql: string): Statement {
  const plain = { paramNames: [], variants: [], guessed: false, syntaxError: null, embed: () => null };
  const place = { id: `${name}.sql:${name}`, file: `${name}.sql`, name, line: 1, endLine: 1 };
  return { ...place, sql, dialect: 'postgres', directives: { ignores: [], sameRows: false }, ...plain };
}

type MigrationReview = Findings & { schemaChange: SchemaChange };

export interface RunOptions {
  /** Without it, only observation runs. */
  search?: boolean;
  data?: DataSource;
  statistics?: Statistics;
  queries?: Statement[];
  changes?: StatementChange[];
}

export async function runReview(
  engine: Engine,
  before: SchemaProject,
  after: SchemaProject,
  { search, data, statistics, queries = [], changes = [] }: RunOptions = {},
): Promise<MigrationReview> {
  const options = { externalData: data, externalStats: statistics && JSON.stringify(statistics) };
  const context = { source: memorySource({}, {}), config: {}, options };
  const mentioning = async (_side, names) => queries.filter(({ sql }) => names.some((name) => sql.includes(name)));
  const projects = { base: before, head: after, plan: planMigrations(before, after), changes, queries: mentioning };
  return databaseOf(projects, context).withDatabase(engine, async (database) => ({
    ...(await reviewDatabase({ ...context, ...database }, new Budget(search ? 3600 : 0))),
    schemaChange: database.schemaChange!,
  }));
}

export function problemsOf({ findings }: MigrationReview) {
  return findings.flatMap((finding) => finding.problems.map((problem) => ({ ...problem, finding })));
}

/** Such as `2 blocking_migration warning`, by the line of the statement. */
export function verdicts(review: MigrationReview): string[] {
  return problemsOf(review).map(({ finding, code, severity, sqlstate }) =>
    [finding.line, code, severity, sqlstate ?? []].flat().join(' '),
  );
}

export function fixture(name: string): string {
  return readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
}

export const shop = script('1', fixture('shop.sql'));

/** Reviews a titled case of a fixture file: its migrations on top of the shop. */
export function runCase(engine: Engine, one: any, options?: RunOptions): Promise<MigrationReview> {
  const more = { transaction: one.transaction ?? 'file', down: one.down ? { file: 'down.sql', sql: one.down } : null };
  const added = [one.sql].flat().map((sql, i) => script(String(i + 2), sql, more));
  const postgresVersion = one.production ? { major: one.production, file: 'compose.yml' } : null;
  const head = project([shop, ...added], { postgresVersion, tool: one.tool ?? 'plain' });
  return runReview(engine, project([shop]), head, options);
}
