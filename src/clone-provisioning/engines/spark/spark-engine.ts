import { UserError } from '../../../schemas/user-error.js';
import type { Catalog, Table } from '../../../sql/catalog.js';
import { sparkSql } from '../../../sql/dialects/spark/spark-sql.js';
import type { Dialect } from '../../dialect.js';
import type { Clone, Engine, EngineOptions } from '../../engine.js';
import { ClusterSession, shortType } from './cluster-session.js';
import { readPlan } from './read-plan.js';

/** A cluster's queries are slower than a clone's. */
const DEFAULT_TIMEOUT_MS = 600_000;

/** The tables of the URL's database, or of all when it names none. Spark declares no key. */
async function readCatalog(session: ClusterSession): Promise<Catalog> {
  const current = (await session.query('SELECT current_database()')).rows[0]?.[0] ?? sparkSql.defaultSchema;
  const { rows } = await session.send('columns', [current === sparkSql.defaultSchema ? '%' : current]);
  const tables = new Map<string, Table>();
  for (const row of rows) {
    // JDBC fixes these places.
    const [, schema = '', name = '', column = '', , type = ''] = row.map((cell) => cell?.toLowerCase() ?? '');
    const key = schema && schema !== current ? `${schema}.${name}` : name;
    const sqlName = key.split('.').map(sparkSql.quoteName).join('.');
    const nothing = {
      indexes: [],
      foreignKeys: [],
      checks: [],
      triggers: [],
      partitionKey: null,
      partitionOf: null,
      definition: null,
      comment: null,
    };
    if (!tables.has(key))
      tables.set(key, {
        ...nothing,
        key,
        schema: schema || current,
        name,
        sqlName,
        kind: 'table',
        columns: [],
        inherited: false,
        rowSecurity: false,
      });
    const unset = {
      default: null,
      identity: null,
      generated: null,
      enumValues: null,
      maxLength: null,
      precision: null,
      scale: null,
      comment: null,
    };
    tables.get(key)?.columns.push({
      ...unset,
      name: column,
      type,
      baseType: shortType(type),
      isArray: false,
      notNull: false,
      domainChecks: [],
    });
  }
  return { searchPath: [current], tables: [...tables.values()], functions: {} };
}

const noClones = (): never => {
  throw new UserError(
    'Nothing is built on a Spark cluster: it is only ever read.',
    'Leave out the schema and the data.',
  );
};

/** The user's own cluster. Its only "clone" is the one session that reads it. */
export async function openSpark({ jdbc, timeoutMs = DEFAULT_TIMEOUT_MS }: EngineOptions): Promise<Engine> {
  if (!jdbc)
    throw new UserError(
      'The Spark engine is your own cluster, so only `verify`, `optimize`, `replay` and `serve` use it.',
      "They need --jdbc-url and --jdbc-driver. A pull request's SQL is never sent to it.",
    );
  const dialect: Dialect = {
    ...sparkSql,
    readCatalog: () => readCatalog(session),
    explain: async (_clone, sql) => readPlan(await session.explain(sql)),
  };
  const session: ClusterSession = new ClusterSession(dialect, jdbc, timeoutMs);
  const { label } = await session.connected();
  return {
    name: 'spark',
    dialect,
    can: dialect.can,
    version: async () => ({ label, major: Number(/\d+/.exec(label)?.[0] ?? 0) }),
    findTemplate: async () => null,
    template: noClones,
    withClone: <T>(template: unknown, use: (clone: Clone) => Promise<T>) => (template ? noClones() : use(session)),
    close: () => session.close(),
  };
}
