import type { Clone } from '../engine.js';

const inUserSchema = (namespace: string): string =>
  `${namespace} IN (SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema')`;

const ownedByUser = (catalog: string, oid: string, namespace: string): string =>
  `${inUserSchema(namespace)} AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = '${catalog}'::regclass AND objid = ${oid} AND deptype = 'e')`;

const RELATION = ownedByUser('pg_class', 'c.oid', 'c.relnamespace');

const COLUMNS = `
  (SELECT string_agg(format('%I %s', a.attname, format_type(a.atttypid, a.atttypmod))
     || CASE WHEN a.attgenerated <> '' THEN format(' GENERATED ALWAYS AS (%s) STORED', pg_get_expr(d.adbin, c.oid)) ELSE '' END
     || CASE WHEN a.attcollation <> t.typcollation THEN ' COLLATE ' || (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = a.attcollation) ELSE '' END
     || CASE WHEN a.attnotnull THEN ' NOT NULL' ELSE '' END, ', ' ORDER BY a.attnum)
   FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
   WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped)`;

/** Each gives (age, statement). Objects are made in the order that the source made them, which their uses follow. */
const OBJECTS = [
  `SELECT t.oid, format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
     (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
   FROM pg_type t WHERE t.typtype = 'e' AND ${ownedByUser('pg_type', 't.oid', 't.typnamespace')}`,
  `SELECT t.oid, format('CREATE DOMAIN %s AS %s %s %s', t.oid::regtype, format_type(t.typbasetype, t.typtypmod),
     CASE WHEN t.typnotnull THEN 'NOT NULL' END,
     (SELECT string_agg(format('CHECK (%s)', pg_get_expr(conbin, 0)), ' ') FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'))
   FROM pg_type t WHERE t.typtype = 'd' AND ${ownedByUser('pg_type', 't.oid', 't.typnamespace')}`,
  `SELECT c.oid, format('CREATE TYPE %s AS (%s)', c.oid::regclass, ${COLUMNS}) FROM pg_class c
   WHERE c.relkind = 'c' AND ${ownedByUser('pg_type', 'c.reltype', 'c.relnamespace')}`,
  `SELECT c.oid, format('CREATE SEQUENCE %s', c.oid::regclass) FROM pg_class c WHERE c.relkind = 'S' AND ${RELATION}`,
  `SELECT p.oid, pg_get_functiondef(p.oid) FROM pg_proc p WHERE p.prokind IN ('f', 'p') AND ${ownedByUser('pg_proc', 'p.oid', 'p.pronamespace')}`,
  `SELECT p.oid, format('CREATE AGGREGATE %s.%I (%s) (SFUNC = %s, STYPE = %s%s%s)', p.pronamespace::regnamespace, p.proname,
     pg_get_function_identity_arguments(p.oid), g.aggtransfn, g.aggtranstype::regtype,
     ', FINALFUNC = ' || nullif(g.aggfinalfn::text, '-'), ', INITCOND = ' || quote_literal(g.agginitval))
   FROM pg_proc p JOIN pg_aggregate g ON g.aggfnoid = p.oid WHERE ${ownedByUser('pg_proc', 'p.oid', 'p.pronamespace')}`,
  `SELECT c.oid, format('CREATE TABLE %s (%s)%s', c.oid::regclass, ${COLUMNS}, ' PARTITION BY ' || pg_get_partkeydef(c.oid))
   FROM pg_class c WHERE c.relkind IN ('r', 'p', 'f') AND ${RELATION}`,
].map((query) => `(${query})`);

const constraints = (kinds: string): string => `
  SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s', c.oid::regclass, k.conname, pg_get_constraintdef(k.oid))
  FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid
  WHERE k.contype IN (${kinds}) AND k.conparentid = 0 AND k.conislocal AND ${RELATION} ORDER BY k.oid`;

const BEFORE = [
  `SELECT format('CREATE SCHEMA IF NOT EXISTS %I', nspname) FROM pg_namespace WHERE ${inUserSchema('oid')} ORDER BY oid`,
  `SELECT format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s', extname, extnamespace::regnamespace) FROM pg_extension
   WHERE extname NOT IN ('plpgsql', 'pg_stat_statements', 'pg_hint_plan') ORDER BY oid`,
  `SELECT format('SET search_path = %s', coalesce(string_agg(quote_ident(name), ', '), 'public')) FROM unnest(current_schemas(false)) name`,
  `SELECT 'SET check_function_bodies = off'`,
];

const AFTER = [
  `SELECT CASE WHEN c.relispartition
     THEN format('ALTER TABLE %s ATTACH PARTITION %s %s', h.inhparent::regclass, c.oid::regclass, pg_get_expr(c.relpartbound, c.oid))
     ELSE format('ALTER TABLE %s INHERIT %s', c.oid::regclass, h.inhparent::regclass) END
   FROM pg_inherits h JOIN pg_class c ON c.oid = h.inhrelid WHERE c.relkind IN ('r', 'p') AND ${RELATION} ORDER BY c.oid`,
  `SELECT format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s', c.oid::regclass, a.attname, pg_get_expr(d.adbin, c.oid))
   FROM pg_attrdef d JOIN pg_class c ON c.oid = d.adrelid JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.adrelid, d.adnum)
   WHERE a.attgenerated = '' AND ${RELATION} ORDER BY d.oid`,
  constraints("'p', 'u', 'x', 'c'"),
  `SELECT format('CREATE %s VIEW %s AS %s', CASE c.relkind WHEN 'm' THEN 'MATERIALIZED' END, c.oid::regclass, rtrim(pg_get_viewdef(c.oid), ';'))
   FROM pg_class c WHERE c.relkind IN ('v', 'm') AND ${RELATION} ORDER BY c.oid`,
  `SELECT replace(pg_get_indexdef(i.indexrelid), ' ON ONLY ', ' ON ') FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid
   WHERE i.indisvalid AND ${RELATION} AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = i.indexrelid)
     AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = i.indexrelid AND contype IN ('p', 'u', 'x')) ORDER BY i.indexrelid`,
  constraints("'f'"),
];

/**
 * A database's schema as DDL, read from its catalog, since no pg_dump of the right version may be at hand.
 * Triggers and policies are left out: the statements run against it only read.
 */
export async function dumpSchema(source: Clone): Promise<string> {
  const read = async (query: string): Promise<string[]> => (await source.query(query)).rows.map(([sql]) => `${sql};`);
  const objects = `SELECT sql FROM (${OBJECTS.join(' UNION ALL ')}) found (age, sql) ORDER BY age`;
  const statements: string[] = [];
  for (const query of [...BEFORE, objects, ...AFTER]) statements.push(...(await read(query)));
  return statements.join('\n');
}
