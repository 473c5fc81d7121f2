import { ROLE_RECORD } from '../../sql/dialects/postgres/role-record.js';
import type { Clone } from '../../clone-provisioning/engine.js';
import { searchPathOf, setSearchPath } from './search-path.js';

/** Each object's definition by its kind and name, such as `column orders.total`. Column order is left out. */
export type SchemaDescription = Map<string, string>;

const DESCRIBE = `
  WITH spaces AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '${ROLE_RECORD}')
  ), from_extension AS (
    SELECT objid FROM pg_depend WHERE deptype = 'e'
  ), relations AS (
    SELECT c.*, c.oid::regclass::text AS name FROM pg_class c
    WHERE relnamespace IN (SELECT oid FROM spaces) AND c.oid NOT IN (SELECT objid FROM from_extension)
  )
  SELECT 'schema ' || nspname, '' FROM spaces
  UNION ALL
  SELECT 'table ' || name, concat_ws(' ', relkind, relpersistence, relrowsecurity, relforcerowsecurity,
           pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid),
           array(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = oid ORDER BY inhseqno))
  FROM relations WHERE relkind IN ('r', 'p', 'f')
  UNION ALL
  SELECT 'view ' || name, concat(relkind, pg_get_viewdef(oid)) FROM relations WHERE relkind IN ('v', 'm')
  UNION ALL
  SELECT 'sequence ' || name, concat_ws(' ', seqtypid::regtype, seqincrement, seqcycle)
  FROM relations JOIN pg_sequence ON seqrelid = oid
  UNION ALL
  SELECT 'column ' || name || '.' || attname, concat_ws(' ', format_type(atttypid, atttypmod), attnotnull,
           attidentity, attgenerated, attcollation, pg_get_expr(adbin, adrelid))
  FROM relations r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
  LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE relkind IN ('r', 'p', 'f', 'c')
  UNION ALL
  SELECT 'index ' || name, concat(pg_get_indexdef(oid), indisvalid) FROM relations JOIN pg_index ON indexrelid = oid
  UNION ALL
  SELECT 'constraint ' || conname || ' on ' || coalesce(r.name, contypid::regtype::text), pg_get_constraintdef(c.oid)
  FROM pg_constraint c LEFT JOIN relations r ON r.oid = conrelid
  WHERE connamespace IN (SELECT oid FROM spaces) AND contype NOT IN ('n', 't') AND (r.oid IS NOT NULL OR conrelid = 0)
  UNION ALL
  SELECT 'trigger ' || tgname || ' on ' || name, concat(pg_get_triggerdef(t.oid), tgenabled)
  FROM pg_trigger t JOIN relations r ON r.oid = tgrelid WHERE NOT tgisinternal
  UNION ALL
  SELECT 'policy ' || polname || ' on ' || name,
         concat_ws(' ', polcmd, polpermissive, pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
  FROM pg_policy JOIN relations r ON r.oid = polrelid
  UNION ALL
  SELECT 'function ' || oid::regprocedure, CASE WHEN prokind = 'a' THEN '' ELSE pg_get_functiondef(oid) END
  FROM pg_proc WHERE pronamespace IN (SELECT oid FROM spaces) AND oid NOT IN (SELECT objid FROM from_extension)
  UNION ALL
  SELECT 'type ' || t.oid::regtype, concat_ws(' ', typtype, format_type(typbasetype, typtypmod), typnotnull, typdefault,
           array(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))
  FROM pg_type t WHERE typtype IN ('e', 'd', 'r')
    AND typnamespace IN (SELECT oid FROM spaces) AND t.oid NOT IN (SELECT objid FROM from_extension)`;

export async function describeSchema(clone: Clone): Promise<SchemaDescription> {
  // Names are printed relative to the search path, which a script may have changed.
  const path = await searchPathOf(clone);
  await clone.batch([{ sql: 'SET search_path = public' }, { sql: 'RESET enable_seqscan' }]);
  const { rows } = await clone.query(DESCRIBE, undefined, { maxRows: Number.MAX_SAFE_INTEGER });
  await setSearchPath(clone, path);
  return new Map(rows.map(([name, definition]) => [name ?? '', (definition ?? '').replace(/\s+/g, '').toLowerCase()]));
}

export interface SchemaDifference {
  missing: string[];
  extra: string[];
  changed: string[];
}

/** Null when they are alike. */
export function compareSchemas(wanted: SchemaDescription, found: SchemaDescription): SchemaDifference | null {
  const missing = [...wanted.keys()].filter((name) => !found.has(name));
  const extra = [...found.keys()].filter((name) => !wanted.has(name));
  const changed = [...wanted].filter(([name, text]) => (found.get(name) ?? text) !== text).map(([name]) => name);
  return missing.length + extra.length + changed.length > 0 ? { missing, extra, changed } : null;
}
