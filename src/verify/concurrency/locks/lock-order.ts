import { quoteLiteral } from '../../../sql/quote.js';
import { uniqueKeys } from '../../../sql/catalog.js';
import { runAll } from '../../run/transaction.js';
import type { Params } from '../scenarios/search-space.js';
import type { OneSession } from '../scenarios/try-alone.js';
import type { Program } from '../units/program.js';
import { holdersSql, rowsOfEach, storedRows } from './observe-locks.js';

/** For each row, when it was first locked. Only the times of one `clock` can be compared. */
export type LockOrder = Map<string, { table: string; clock: 'stored' | 'new'; time: number }>;

const LOG = `'querydoc.locks'`;
const MAX_ROWS = 40;

/** Before each write, this notes who holds every row, and the key of a new one. */
function watching({ tables, effects }: Program): string[] {
  const body = `BEGIN
    PERFORM set_config(${LOG}, (current_setting(${LOG})::jsonb || jsonb_build_array(jsonb_build_object(
      'held', (SELECT jsonb_object_agg(place, holder) FROM (${holdersSql(tables)}) held (place, holder)),
      'added', CASE WHEN TG_OP = 'INSERT' AND TG_NARGS > 1 THEN
        (SELECT jsonb_build_array(TG_ARGV[0], jsonb_agg(to_jsonb(NEW) -> name)::text) FROM unnest(TG_ARGV[1:]) name) END)))::text, true);
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
  END`;
  const triggers = effects.tables.map((table) => {
    const isGiven = (name: string): boolean =>
      table.columns.some((one) => one.name === name && one.default === null && !one.identity);
    const key = uniqueKeys(table).find((columns) => columns.every(isGiven)) ?? [];
    return `CREATE TRIGGER " querydoc" BEFORE INSERT OR UPDATE OR DELETE ON ${table.sqlName}
      FOR EACH ROW EXECUTE FUNCTION pg_temp.note_locks(${[table.key, ...key].map((text) => quoteLiteral(text)).join()})`;
  });
  return [
    `SELECT set_config(${LOG}, '[]', true)`,
    `CREATE FUNCTION pg_temp.note_locks() RETURNS trigger LANGUAGE plpgsql AS ${quoteLiteral(body)}`,
    ...triggers,
  ];
}

/**
 * The order in which a program locks the loaded rows. Each is first given a weak lock by a subtransaction of its own.
 * The program's lock then makes a multixact of the two, and those are numbered in the order that they are made.
 */
export async function lockOrder(
  session: OneSession,
  program: Program,
  params: Params,
  settings: string[],
): Promise<LockOrder | null> {
  const { clone } = session;
  const rows = (await storedRows(clone, program.tables)).filter(({ where }) => where !== null).slice(-MAX_ROWS);
  const marks = rows.map(
    ({ table, where }) => `SAVEPOINT mark; SELECT FROM ${table.sqlName} WHERE ${where} FOR KEY SHARE; RELEASE mark`,
  );
  await runAll(clone, [...settings, ...marks, ...watching(program)]);
  const marked = new Map((await clone.query(holdersSql(program.tables))).rows as [string, string][]);
  const { error } = await session.run(program, params);
  const [log = [], last = []] = error
    ? []
    : await rowsOfEach(clone, [`SELECT current_setting(${LOG})`, holdersSql(program.tables)]);
  await session.undo();
  if (error) return null;

  const notes = JSON.parse(log[0]?.[0] ?? '[]') as {
    held: Record<string, string> | null;
    added?: [string, string] | null;
  }[];
  notes.push({ held: Object.fromEntries(last) as Record<string, string> });
  const order: LockOrder = new Map();
  for (const [time, { held, added }] of notes.entries()) {
    if (added && !order.has(added.join())) order.set(added.join(), { table: added[0], clock: 'new', time });
    for (const { id, place, table } of rows) {
      const holder = held?.[place];
      if (holder && holder !== marked.get(place) && !order.has(id))
        order.set(id, { table: table.key, clock: 'stored', time: Number(holder) });
    }
  }
  return order;
}
