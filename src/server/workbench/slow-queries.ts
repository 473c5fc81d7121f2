import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import type { SlowQueries } from '../../schemas/run.js';
import { classify } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import { tablesOf } from '../../sql/tables.js';
import type { Workbench } from './workbench.js';

const SHOWN = 20;
const none = (reason: string): SlowQueries => ({ origin: 'none', reason, queries: [] });

/** The time columns were renamed in PostgreSQL 13, so they are read by either name. */
const statements = (schema: string): string => `
  SELECT query, calls, coalesce(to_json(s) ->> 'total_exec_time', to_json(s) ->> 'total_time')::float8 AS total
  FROM ${schema}.pg_stat_statements s
  WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND calls > 0
  ORDER BY total DESC LIMIT 500`;

async function readStatements(source: Clone, { testbed }: Workbench): Promise<SlowQueries> {
  const { rows } = await source.query(
    "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_stat_statements'",
  );
  const schema = rows[0]?.[0];
  if (!schema)
    return none('The source has no pg_stat_statements. Add it to shared_preload_libraries and create the extension.');
  const isUsersRead = (sql: string): boolean => {
    const tree = tryParse(sql);
    return (
      tree !== null &&
      classify(tree) === 'SELECT' &&
      tablesOf(tree, testbed.catalog).some((key) => testbed.catalog.tables.some((table) => table.key === key))
    );
  };
  const queries = (await source.query(statements(schema))).rows
    .filter(([query]) => isUsersRead(query ?? ''))
    .slice(0, SHOWN)
    .map(([query, calls, total]) => ({
      name: null,
      query: query ?? '',
      calls: Number(calls),
      mean_ms: Number(total) / Number(calls),
      total_ms: Number(total),
    }));
  return { origin: 'pg_stat_statements', reason: null, queries };
}

/** The SELECTs on which the source spends most time, or the sample database's. */
export async function slowQueries(workbench: Workbench): Promise<SlowQueries> {
  const { source, samples } = workbench;
  if (samples.length > 0) {
    return {
      origin: 'sample',
      reason: null,
      queries: samples.map((sample) => ({ ...sample, calls: null, mean_ms: null, total_ms: null })),
    };
  }
  if (!source) return none('Start the server with --source-url to read pg_stat_statements.');
  try {
    return await source.lend((session) => readStatements(session, workbench));
  } catch (error) {
    if (error instanceof SqlError) return none(`pg_stat_statements could not be read: ${error.message}`);
    throw error;
  }
}
