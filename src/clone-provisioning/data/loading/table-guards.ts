import type { Catalog, Table } from '../../../sql/catalog.js';
import type { Clone } from '../../engine.js';
import { runTogether } from './attempt.js';
import { partitionsOf } from './table-order.js';

/** Something that stands in the way of bulk rows, and that a table's owner may lift and put back. */
export interface Guard {
  kind: 'foreign key' | 'trigger' | 'row security';
  schema: string;
  table: string;
  name: string;
  lift: string;
  restore: string;
}

const GUARDS = `
  SELECT guard.kind, n.nspname, c.relname, guard.name, guard.lift, guard.restore
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN (
    SELECT 'foreign key' AS kind, conrelid AS relation, conname::text AS name,
      format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS lift,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS restore
    FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
    UNION ALL
    SELECT 'trigger', tgrelid, tgname::text,
      format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),
      format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', tgrelid::regclass, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname)
    FROM pg_trigger
    WHERE tgenabled IN ('O', 'A') AND tgfoid IN (SELECT oid FROM pg_proc WHERE proname !~ '^(RI_FKey_|unique_key_recheck$)')
    UNION ALL
    SELECT 'row security', oid, '',
      format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', oid::regclass),
      format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', oid::regclass)
    FROM pg_class WHERE relforcerowsecurity
  ) guard ON guard.relation = c.oid
  WHERE c.relkind IN ('r', 'p') AND pg_has_role(c.relowner, 'USAGE')
  ORDER BY 1, 2, 3, 4`;

/** DuckDB has no triggers, and can't drop a foreign key, so it has none. */
export async function readGuards(clone: Clone): Promise<Guard[]> {
  if (clone.dialect === 'duckdb') return [];
  // With no search path, every name is printed in full.
  const { rows } = await runTogether(clone, ["SELECT set_config('search_path', '', true)", GUARDS]);
  return rows.map(
    ([kind, schema, table, name, lift, restore]) => ({ kind, schema, table, name, lift, restore }) as Guard,
  );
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
