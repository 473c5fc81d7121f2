import type { Catalog, Table } from '../../../sql/catalog.js';
import type { Guard } from '../../dialect.js';
import type { Clone } from '../../engine.js';
import { runTogether } from './attempt.js';
import { partitionsOf } from './table-order.js';

export async function readGuards(clone: Clone): Promise<Guard[]> {
  return (await clone.dialect.readGuards?.(clone)) ?? [];
}

/** The guards of a table and of its partitions. */
export function guardsOn(table: Table, guards: Guard[], catalog: Catalog): Guard[] {
  const family = [table, ...partitionsOf(table, catalog)];
  return guards.filter((guard) => family.some(({ schema, name }) => schema === guard.schema && name === guard.table));
}

/** Runs a statement for each guard, a few to a transaction, as each holds locks until its end. */
export async function applyGuards(clone: Clone, guards: Guard[], action: 'lift' | 'restore'): Promise<void> {
  for (let at = 0; at < guards.length; at += 50)
    await runTogether(
      clone,
      guards.slice(at, at + 50).map((guard) => guard[action]),
    );
}
