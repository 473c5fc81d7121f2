import type { Guard } from '../../../dialect.js';
import { type Clone, SqlError } from '../../../engine.js';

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

export async function readPostgresGuards(clone: Clone): Promise<Guard[]> {
  // With no search path, every name is printed in full.
  const [result] = await clone.batch([{ sql: `SELECT set_config('search_path', '', true); ${GUARDS}` }]);
  if (!result || result instanceof SqlError) throw result;
  return result.rows.map(
    ([kind, schema, table, name, lift, restore]) => ({ kind, schema, table, name, lift, restore }) as Guard,
  );
}
