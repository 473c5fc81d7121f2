import type { ForeignKey, Table } from '../../../sql/catalog.js';
import { quoteName } from '../../../sql/quote.js';
import type { Guard } from '../../dialect.js';
import { SqlError, type Clone } from '../../engine.js';
import { runTogether } from '../loading/attempt.js';
import { STYLES, type Style } from './column-brief.js';
import { RowQuery, type Generation } from './row-query.js';

const PROBE_ROWS = 200;
/** Rows times tries. */
const MAX_CANDIDATES = 90_000;
const LIMITS = { timeoutMs: 30_000 };

async function attempt(clone: Clone, statements: string[]): Promise<SqlError | null> {
  const { generation } = clone;
  try {
    await runTogether(clone, statements, LIMITS);
    return null;
  } catch (error) {
    // A clone that was replaced has lost the earlier tables too.
    if (!(error instanceof SqlError) || clone.generation !== generation) throw error;
    return error;
  }
}

/** How often each row must be tried for nearly all to pass the table's CHECKs. */
async function triesNeeded(clone: Clone, query: RowQuery, ready: ForeignKey[]): Promise<number> {
  if (!query.mayDropRows()) return 1;
  const [result] = await clone.batch([
    { sql: `SELECT count(*) FROM (${query.select(1, PROBE_ROWS, 1, ready)}) AS passed` },
  ]);
  const share = result instanceof SqlError ? 1 : Number(result?.rows[0]?.[0]) / PROBE_ROWS;
  return share > 0.85 ? 1 : Math.min(300, Math.ceil(Math.log(0.05) / Math.log(1 - Math.max(share, 0.001))));
}

function insertInto(clone: Clone, table: Table, query: RowQuery, rows: string, mayRepeat: boolean): string {
  const names = query.columns.map(({ name }) => quoteName(name)).join(', ');
  const keys = table.indexes.filter(({ unique, exclusion }) => unique || exclusion);
  const skipsRepeats = mayRepeat && keys.length > 0 && !keys.some(({ deferrable }) => deferrable);
  return `INSERT INTO ${table.sqlName} ${names && `(${names})`} ${clone.dialect.overrideIdentity} ${rows} ${skipsRepeats ? 'ON CONFLICT DO NOTHING' : ''}`;
}

/** Offers rows one at a time, after the engine refused them together. */
async function insertSingly(clone: Clone, table: Table, query: RowQuery, select: string): Promise<void> {
  const names = query.columns.map(({ name }) => quoteName(name));
  for (const sql of clone.dialect.insertEach.sql(table, names, select))
    if ((await attempt(clone, [sql]))?.hitLimit) return;
}

interface Filling {
  rows: number;
  /** Foreign keys whose parents have rows, and those that refer to the table itself. */
  ready: ForeignKey[];
  toSelf: ForeignKey[];
  /** Lifted for the time of a bulk insert: checking a foreign key once is much quicker than for each row. */
  guards: Guard[];
}

/** Gives the engine's reason if it refused any row. */
async function fillInStyle(
  generation: Generation,
  table: Table,
  { rows, ready, toSelf, guards }: Filling,
  style: Style,
): Promise<string | null> {
  const { clone } = generation;
  const query = new RowQuery(generation, table, rows, style);
  await query.chooseValues();
  const tries = await triesNeeded(clone, query, ready);
  const total = Math.min(rows, Math.ceil(MAX_CANDIDATES / tries));
  // Rows that refer to their own table come in waves, each below the earlier ones, and so form trees.
  const ends = (toSelf.length > 0 ? [0.2, 0.5, 1] : [1]).map((share) => Math.ceil(total * share));
  let reason: string | null = null;
  for (const [wave, to] of ends.entries()) {
    const [from, keys] = [(ends[wave - 1] ?? 0) + 1, wave === 0 ? ready : [...ready, ...toSelf]];
    const select = query.select(from, to, tries, keys);
    const analyze = wave < ends.length - 1 ? [`ANALYZE ${table.sqlName}`] : [];
    // Deferred checks must have run before a table can be altered.
    const restores = guards.length > 0 ? [...clone.dialect.checkDeferred, ...guards.map(({ restore }) => restore)] : [];
    const insert = (mayRepeat: boolean): Promise<SqlError | null> =>
      attempt(clone, [
        ...guards.map(({ lift }) => lift),
        insertInto(clone, table, query, select, mayRepeat),
        ...restores,
        ...analyze,
      ]);
    // Skipping repeats is slower, and on DuckDB it shuffles the rows.
    let error = await insert(query.mayRepeatKeys());
    if (error?.is('unique') && !query.mayRepeatKeys()) error = await insert(true);
    if (!error) continue;
    reason ??= error.message;
    const last = Math.min(to, from + (error.hitLimit ? PROBE_ROWS : clone.dialect.insertEach.limit) - 1);
    await insertSingly(clone, table, query, query.select(from, last, tries, keys));
  }
  return reason;
}

export async function hasRows(clone: Clone, { sqlName, inherited }: Table): Promise<boolean> {
  const [result] = await clone.batch([{ sql: `SELECT 1 FROM ${inherited ? 'ONLY ' : ''}${sqlName} LIMIT 1` }]);
  return !(result instanceof SqlError) && result?.rows.length === 1;
}

/** Inserts about as many rows as asked for. Gives null, or why the table is still empty. */
export async function fillTable(generation: Generation, table: Table, filling: Filling): Promise<string | null> {
  let reason: string | null = null;
  for (const style of STYLES) {
    const refusal = await fillInStyle(generation, table, filling, style);
    if (await hasRows(generation.clone, table)) return null;
    reason ??= refusal;
  }
  return reason ?? 'no generated row passed its constraints and triggers';
}
