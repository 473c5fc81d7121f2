import type { StandIn, Testbed } from '../clone-provisioning/testbed.js';
import { nameList } from '../schemas/name-list.js';
import type { Rows, Witness } from '../schemas/rows.js';
import { compareOnClone } from './compare-on.js';
import type { CompareOptions, Pair } from './run/pair.js';
import { unverifiable } from './run/verdict.js';

/** What the witness has and the cluster's tables have not today: a repeated value, or a NULL. */
async function factsOfToday(cluster: Testbed, standIn: StandIn, { tables = [] }: Witness): Promise<string | undefined> {
  const facts = { unique: [] as string[], filled: [] as string[] };
  for (const { name, columns, rows } of tables) {
    const table = standIn.tables.get(name);
    const odd = columns.flatMap((column, at) => {
      const values = rows.flatMap((row) => row[at] ?? []);
      const kinds = [
        new Set(values).size < values.length && 'unique',
        values.length < rows.length && 'filled',
      ] as const;
      return kinds.flatMap((kind) => (kind ? { column, kind } : []));
    });
    if (!table || odd.length === 0) continue;
    const tests = odd.map(({ column, kind }) => {
      const value = cluster.engine.dialect.quoteName(column);
      return `count(${value}) - count(${kind === 'unique' ? `DISTINCT ${value}` : '*'})`;
    });
    const found = await cluster.withRows({ size: 'large' }, (session) =>
      session.query(`SELECT ${tests.join(', ')} FROM ${table.sqlName}`),
    );
    odd.forEach(({ column, kind }, at) => found.rows[0]?.[at] === '0' && facts[kind].push(`${table.key}.${column}`));
  }
  const today = [
    facts.unique.length > 0 && `no repeated value in ${nameList(facts.unique)}`,
    facts.filled.length > 0 && `no NULL in ${nameList(facts.filled)}`,
  ].filter(Boolean);
  return today.length > 0
    ? `Today there is ${today.join(', and ')}, but the cluster declares no constraint that keeps it so.`
    : undefined;
}

/** Searches a translation on the stand-in. What it finds counts only once the cluster shows it, on those rows as VALUES. */
export async function searchForCluster(
  cluster: Testbed,
  standIn: StandIn,
  pair: Pair,
  options: CompareOptions,
  search: (testbed: Testbed, pair: Pair, options: CompareOptions) => Promise<Rows>,
): Promise<Rows> {
  const through = (edit: (sql: string) => string): Pair => ({
    before: { sql: edit(pair.before.sql) },
    after: { sql: edit(pair.after.sql) },
  });
  const found = await search(standIn.testbed, through(standIn.translate), {
    ...options,
    timeZone: 'UTC',
    collation: 'C',
  });
  const { witness, trials, verdict, detail } = found;
  if (verdict === 'same') return found;
  if (!witness)
    return unverifiable(
      'not_searched',
      `No search for other rows could be made. On a translation to DuckDB: ${detail}`,
      { trials },
    );
  const { opening, around } = await standIn.onRows(witness.sql);
  const shown = await cluster.withSchema((session) =>
    compareOnClone(session, cluster.catalog, through(around), options),
  );
  if (shown.verdict !== 'different')
    return unverifiable(
      'not_searched',
      'A translation to DuckDB differs on some rows, but the cluster did not show it.',
      { trials },
    );
  return {
    ...shown,
    trials,
    origin: 'search',
    witness: { ...witness, sql: opening, condition: await factsOfToday(cluster, standIn, witness) },
  };
}
