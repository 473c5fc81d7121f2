import { quoted } from '../../../clone-provisioning/data/loading/match-names.js';
import { SIDES, type SideName } from '../../../discovery/dbt/model-graph.js';
import { isIncremental, type Model } from '../../../discovery/dbt/project.js';
import { map, texts } from '../../../discovery/dbt/yaml.js';
import { quoteLiteral } from '../../../sql/quote.js';
import { tryStatement } from '../../attempts/try-statement.js';
import type { Excuse } from '../../comparison/comparison.js';
import { RUN_COLUMN, type IncrementalRuns, type TwoRuns } from '../../comparison/model.js';
import { inputsOf, type Cut } from './cut-graph.js';
import { modelSql, relationOf, statementOf } from './model-sql.js';
import { columnOf, constrainedSql, type InputTable } from './table-sql.js';

const UNFOLLOWED_SETTINGS = ['incremental_predicates', 'predicates', 'merge_update_columns', 'merge_exclude_columns'];

/** The expressions by which a later run replaces stored rows. None for one that only appends, and null when unknown. */
function replacedBy({ config }: Model): string[] | null {
  const { incremental_strategy: strategy, unique_key: key, partition_by: partition } = config;
  const { field, granularity = 'day', data_type: type = 'date' } = map(partition);
  if (UNFOLLOWED_SETTINGS.some((name) => texts(config[name]).length > 0)) return null;
  if (strategy === 'append') return [];
  if (strategy === 'insert_overwrite' && field && !config.partitions && /^(date|timestamp)/i.test(String(type)))
    return [`date_trunc(${quoteLiteral(String(granularity))}, ${String(field)})`];
  return !strategy || strategy === 'merge' || strategy === 'delete+insert' ? texts(key) : null;
}

/** An input's rows at each run. A row of the second run takes the place of one with its key. */
function stateSql(cut: Cut, { name, columns, keys: [key = []] }: InputTable, run: 1 | 2): string {
  const table = relationOf(cut, null, name);
  const select = `SELECT ${columns.map((column) => quoted(column.name)).join(', ')} FROM ${table} AS stored`;
  if (run === 1) return `${select} WHERE ${RUN_COLUMN} = 1`;
  const sameKey = key.map((column) => `newer.${quoted(column)} = stored.${quoted(column)}`).join(' AND ');
  return sameKey
    ? `${select} WHERE NOT EXISTS (SELECT 1 FROM ${table} AS newer WHERE ${sameKey} AND newer.${RUN_COLUMN} > stored.${RUN_COLUMN})`
    : select;
}

/** A row of each run, with the same key where the table has one. */
function updateAim(cut: Cut, { name, keys: [key = []] }: InputTable): string {
  const table = relationOf(cut, null, name);
  const sameKey = key.map((column) => ` AND newer.${quoted(column)} = stored.${quoted(column)}`).join('');
  return `SELECT * FROM ${table} AS stored, ${table} AS newer WHERE stored.${RUN_COLUMN} = 1 AND newer.${RUN_COLUMN} = 2${sameKey}`;
}

function twoRuns(cut: Cut, side: SideName, model: Model, tables: InputTable[], columns: string[]): TwoRuns | null {
  const state = (run: 1 | 2): Map<string, string> =>
    new Map(tables.map((table) => [table.name, stateSql(cut, table, run)]));
  const [first = '', full = ''] = ([1, 2] as const).map((run) =>
    modelSql(cut, side, model.name, undefined, state(run)),
  );
  const list = columns.map(quoted).join(', ');
  const refreshed = `SELECT ${list} FROM (${full}) AS refreshed`;
  if (!isIncremental(model)) return { first, refreshed, incremental: refreshed };
  const [keys, sql] = [replacedBy(model), model.incrementalSql];
  if (!keys || sql === null) return null;
  const replaced = state(2).set(model.name, 'SELECT * FROM first_run');
  const second = statementOf(
    cut,
    side,
    [{ sql, reads: model.reads }],
    ([select]) => `SELECT * FROM (${select}\n) AS selected`,
    replaced,
  );
  const keyed = (run: string): string =>
    `(SELECT ${keys.map((key, at) => `${key} AS dbt_key_${at}, `).join('')}* FROM ${run})`;
  const matches = keys.map((_, at) => `newer.dbt_key_${at} = stored.dbt_key_${at}`).join(' AND ');
  const kept = matches && ` WHERE NOT EXISTS (SELECT 1 FROM ${keyed('second_run')} AS newer WHERE ${matches})`;
  const incremental = `WITH first_run AS (${first}), second_run AS (${second})
SELECT ${list} FROM ${keyed('first_run')} AS stored${kept}
UNION ALL SELECT ${list} FROM second_run`;
  return { first, refreshed, incremental };
}

/** Both sides of a model as two runs, on inputs whose rows each say before which run they arrive. */
export async function incrementalRuns(cut: Cut, name: string): Promise<IncrementalRuns | Excuse> {
  const models = SIDES.map((side) => cut.graph[side].models.get(name));
  const names = inputsOf(cut, [name]);
  const tables = cut.tables
    .filter((table) => names.includes(table.name))
    .map((table) => {
      // An input with no test of its own is taken to be keyed as the model is.
      const keys = models.map((model) => texts(model?.config.unique_key).map((key) => columnOf(table, key)?.name));
      return table.keys.length > 0
        ? table
        : {
            ...table,
            keys: keys.filter((key): key is string[] => key.length > 0 && !key.includes(undefined)).slice(0, 1),
          };
    });
  const run = { name: RUN_COLUMN, type: `integer NOT NULL CHECK (${RUN_COLUMN} IN (1, 2))` };
  const ddl = tables.map((table) =>
    constrainedSql(
      cut,
      { ...table, columns: [run, ...table.columns], keys: table.keys.map((key) => [...key, RUN_COLUMN]) },
      [],
    ),
  );
  const testbed = await cut.open(ddl.join('\n'));
  const forms: (TwoRuns | null)[] = [];
  for (const [at, side] of SIDES.entries()) {
    const model = models[at];
    const planned = model && (await tryStatement(cut.empty, modelSql(cut, side, name)));
    const runs =
      model && planned?.kind === 'planned'
        ? twoRuns(
            cut,
            side,
            model,
            tables,
            planned.columns.map((column) => column.name),
          )
        : null;
    const attempt = runs && (await tryStatement(testbed, runs.incremental));
    if (model && attempt?.kind !== 'planned') {
      const why =
        attempt?.kind === 'failed'
          ? `fails here: ${attempt.error.message}`
          : 'has SQL or a strategy that is not known here.';
      return { reason: 'dynamic_sql', why: `An incremental run of its ${side === 'base' ? 'old' : 'new'} form ${why}` };
    }
    forms.push(runs);
  }
  return {
    testbed,
    aims: tables.map((table) => updateAim(cut, table)),
    before: forms[0] ?? null,
    after: forms[1] as TwoRuns,
  };
}
