import { tableByKey, type Catalog, type Table } from '../../../sql/catalog.js';
import { throughViews } from '../../../sql/tables.js';
import { SqlError, type Clone } from '../../engine.js';
import { LOAD_LIMITS, refusalOf } from './attempt.js';
import { quoted } from './match-names.js';

/** One statement for each integer column that a rising sequence feeds. */
const SEQUENCE_MOVES = `
  SELECT format('SELECT setval(%1$s, least(max(%2$I), %4$s)::bigint) FROM %3$s
      HAVING max(%2$I) > coalesce(pg_sequence_last_value(%1$s), %5$s - 1)',
    s.seqrelid, a.attname, a.attrelid::regclass, s.seqmax, s.seqstart)
  FROM pg_sequence s
  JOIN (
    SELECT objid AS sequence, refobjid AS relation, refobjsubid AS number
    FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjsubid > 0
    UNION
    SELECT d.refobjid, f.adrelid, f.adnum
    FROM pg_depend d JOIN pg_attrdef f ON f.oid = d.objid
    WHERE d.classid = 'pg_attrdef'::regclass AND d.refclassid = 'pg_class'::regclass
  ) fed ON fed.sequence = s.seqrelid
  JOIN pg_attribute a ON a.attrelid = fed.relation AND a.attnum = fed.number
  JOIN pg_type t ON t.oid = a.atttypid
  WHERE s.seqincrement > 0 AND t.typcategory = 'N'`;

/** DuckDB has no setval, so its sequences are drawn from until they pass the keys. */
async function duckSequenceMoves(clone: Clone, tables: Table[]): Promise<string[]> {
  const moves: string[] = [];
  for (const { sqlName, columns } of tables)
    for (const { name, default: next } of columns.filter((column) => column.default?.startsWith('nextval('))) {
      const gap = `SELECT least(max(${quoted(name)}) - (SELECT ${next}), 1e8)::bigint FROM ${sqlName}`;
      const [result] = await clone.batch([{ sql: gap }]);
      const count = Number(result instanceof SqlError ? 0 : result?.rows[0]?.[0]);
      if (count > 0) moves.push(`SELECT max(${next}) FROM range(${count})`);
    }
  return moves;
}

/** Moves each sequence past the keys that are stored, so that the next INSERT works. */
export async function moveSequences(clone: Clone, tables: Table[]): Promise<void> {
  const moves =
    clone.dialect === 'duckdb'
      ? await duckSequenceMoves(clone, tables)
      : (await clone.query(SEQUENCE_MOVES)).rows.map(([sql]) => sql ?? '');
  if (moves.length > 0)
    await clone.batch(
      moves.map((sql) => ({ sql })),
      LOAD_LIMITS,
    );
}

/** The materialized views that read any of `tables`, each after those that it reads. */
function viewsToRefresh(catalog: Catalog, tables: Table[]): Table[] {
  return catalog.tables
    .filter(({ kind }) => kind === 'materialized')
    .map((view) => ({ view, reads: throughViews([view.key], catalog) }))
    .filter(({ reads }) => reads.some((table) => tables.includes(table)))
    .sort((a, b) => a.reads.length - b.reads.length)
    .map(({ view }) => view);
}

/** Leaves a clone as a database in use would be. Gives the materialized views that could not be refreshed. */
export async function finishRows(
  clone: Clone,
  catalog: Catalog,
  tables: Table[],
): Promise<{ table: string; reason: string }[]> {
  await moveSequences(clone, tables);
  if (clone.dialect === 'duckdb' || tables.length === 0) return [];
  const vacuum = async (some: Table[]): Promise<void> => {
    const roots = some.filter(
      ({ partitionOf }) => !some.includes(tableByKey(catalog, partitionOf?.parent ?? '') as Table),
    );
    const names = roots.filter(({ kind }) => kind !== 'view' && kind !== 'foreign').map(({ sqlName }) => sqlName);
    if (names.length > 0) await clone.query(`VACUUM (ANALYZE) ${names.join(', ')}`, undefined, LOAD_LIMITS);
  };
  await vacuum(tables);
  const stale = [];
  for (const view of viewsToRefresh(catalog, tables)) {
    const error = await refusalOf(clone.query(`REFRESH MATERIALIZED VIEW ${view.sqlName}`, undefined, LOAD_LIMITS));
    if (error) stale.push({ table: view.key, reason: error.message });
    else await vacuum([view]);
  }
  return stale;
}
