import { tableByKey, type Catalog, type ForeignKey, type Table } from '../../sql/catalog.js';
import { SqlError, type Clone } from '../engine.js';
import type { RowsRequest } from '../testbed.js';
import { LOAD_LIMITS } from './attempt.js';
import { finishRows } from './finish-rows.js';
import { closeCircle } from './generate/close-circle.js';
import { fillTable } from './generate/fill-table.js';
import { aimsOf } from './generate/mentions.js';
import { planTables } from './generate/table-sizes.js';
import { applyGuards, guardsOn, readGuards, type Guard } from './table-guards.js';
import { foreignKeysOf, isRequired, rootOf } from './table-order.js';

/** Up to this many rows, lifting guards saves nothing. */
const FEW_ROWS = 500;

async function withRows(clone: Clone, tables: Table[]): Promise<Table[]> {
  const steps = tables.map(({ sqlName, inherited }) => ({
    sql: `SELECT 1 FROM ${inherited ? 'ONLY ' : ''}${sqlName} LIMIT 1`,
  }));
  const results = steps.length > 0 ? await clone.batch(steps) : [];
  return tables.filter((_, i) => !(results[i] instanceof SqlError) && results[i]?.rows.length === 1);
}

/** Triggers that run after a row and never refuse it only keep other tables up, which is slow in bulk. */
function isOnlyUpkeep(guard: Guard, table: Table, catalog: Catalog): boolean {
  const trigger = table.triggers.find(({ name }) => name === guard.name);
  if (guard.kind !== 'trigger' || !trigger?.definition.includes(' AFTER ')) return false;
  return !/\b(raise|assert)\b/i.test(catalog.functions[trigger.function]?.body ?? '');
}

/**
 * Fills the requested tables that are empty, and their parents, then commits and analyzes. The same seed and request
 * give the same rows. A table for which the engine took no row is named, and the others are still filled.
 */
export async function generateRows(
  clone: Clone,
  catalog: Catalog,
  request: RowsRequest,
  seed: number,
): Promise<{ unfilled: { table: string; reason: string }[] }> {
  const generation = { clone, catalog, seed, aims: aimsOf(request.aimAt ?? [], catalog) };
  const plan = planTables(catalog, request);
  const guards = await readGuards(clone);
  const lifted = guards.filter(({ kind }) => kind === 'row security');
  await applyGuards(clone, lifted, 'lift');
  const seeded = await withRows(clone, [...plan.keys()]);
  const pending = new Set([...plan.keys()].filter((table) => !seeded.includes(table)));
  const filled = new Set(seeded);
  const parentOf = (key: ForeignKey): Table => rootOf(tableByKey(catalog, key.parent) as Table, catalog);
  const reasons = new Map<Table, string>();
  const circles: [Table, ForeignKey][] = [];

  for (const table of pending) {
    pending.delete(table);
    const [keys, rows] = [foreignKeysOf(table, catalog), plan.get(table) ?? 0];
    const [ready, toSelf] = [
      keys.filter((key) => filled.has(parentOf(key))),
      keys.filter((key) => parentOf(key) === table),
    ];
    const later = keys.filter((key) => pending.has(parentOf(key)));
    const missing = keys.find((key) => isRequired(table, key) && ![ready, toSelf, later].flat().includes(key));
    if (missing) {
      reasons.set(table, `its parent ${missing.parent} has no rows`);
      continue;
    }
    const own = guardsOn(table, guards, catalog);
    const isLater = (guard: Guard): boolean => later.some((key) => key.name === guard.name && isRequired(table, key));
    const circling = own.filter((guard) => guard.kind === 'foreign key' && isLater(guard));
    await applyGuards(clone, circling, 'lift');
    lifted.push(...circling);
    circles.push(...later.map((key): [Table, ForeignKey] => [table, key]));
    const slow = own.filter(
      (guard) => (guard.kind === 'foreign key' && !isLater(guard)) || isOnlyUpkeep(guard, table, catalog),
    );
    const refusal = await fillTable(generation, table, { rows, ready, toSelf, guards: rows > FEW_ROWS ? slow : [] });
    reasons.set(table, refusal ?? 'no generated row passed its constraints and triggers');
    if ((await withRows(clone, [table])).length > 0) filled.add(table);
    // The joins that fill its children are planned by these statistics.
    const isParent = [...pending].some((child) => child.foreignKeys.some(({ parent }) => parent === table.key));
    if (isParent && clone.dialect === 'postgres') await clone.query(`ANALYZE ${table.sqlName}`, undefined, LOAD_LIMITS);
  }

  for (const [table, key] of circles) await closeCircle(generation, table, key);
  await applyGuards(
    clone,
    lifted.filter(({ kind }) => kind === 'foreign key'),
    'restore',
  );
  const stale = await finishRows(clone, catalog, [...plan.keys()]);
  const done = await withRows(clone, [...reasons.keys()]);
  await applyGuards(
    clone,
    lifted.filter(({ kind }) => kind === 'row security'),
    'restore',
  );
  const empty = [...reasons].filter(([table]) => !done.includes(table));
  return { unfilled: [...empty.map(([table, reason]) => ({ table: table.key, reason })), ...stale] };
}
