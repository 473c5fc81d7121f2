import type { Catalog, Column, Table, UnvalidatedConstraint } from '../../../../sql/catalog.js';
import { ROLE_RECORD } from '../../../../sql/dialects/postgres/role-record.js';
import type { Clone } from '../../../engine.js';
import { readAccess } from './read-access.js';

const columnNames = (relation: string, numbers: string): string => `
  (SELECT json_agg(a.attname ORDER BY k.n) FROM unnest(${numbers}) WITH ORDINALITY k (attnum, n)
   LEFT JOIN pg_attribute a ON a.attrelid = ${relation} AND a.attnum = k.attnum)`;

const tableKey = (relation: string): string => `
  (SELECT CASE WHEN kn.nspname = current_schema() THEN kc.relname::text ELSE kn.nspname || '.' || kc.relname END
   FROM pg_class kc JOIN pg_namespace kn ON kn.oid = kc.relnamespace WHERE kc.oid = ${relation})`;

const list = (item: string, from: string, order: string): string =>
  `(SELECT coalesce(json_agg(json_build_object(${item}) ORDER BY ${order}), '[]') FROM ${from})`;

const USER_SCHEMA = `n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', '${ROLE_RECORD}')`;

/** Each type in use, followed through domains and arrays to the type under them. */
const TYPES = `
  WITH RECURSIVE chain (start, type, is_array, not_null, modifier, domains) AS (
    SELECT DISTINCT a.atttypid, a.atttypid, false, false, -1, '{}'::oid[]
    FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE a.attnum > 0 AND NOT a.attisdropped AND ${USER_SCHEMA}
    UNION ALL
    SELECT start, CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END, is_array OR t.typtype <> 'd',
      not_null OR (t.typnotnull AND NOT is_array), greatest(modifier, t.typtypmod), domains || t.oid
    FROM chain JOIN pg_type t ON t.oid = chain.type WHERE t.typtype = 'd' OR t.typcategory = 'A')
  SELECT json_object_agg(start, json_build_object(
    'baseType', t.typname, 'isArray', is_array, 'notNull', not_null, 'modifier', modifier,
    'enumValues', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
    'domainChecks', (SELECT coalesce(json_agg(pg_get_expr(conbin, 0) ORDER BY conname), '[]') FROM pg_constraint
                     WHERE contypid = ANY (domains) AND contype = 'c')))
  FROM chain JOIN pg_type t ON t.oid = chain.type WHERE t.typtype <> 'd' AND t.typcategory <> 'A'`;

const COLUMNS = list(
  `'name', a.attname, 'type', format_type(a.atttypid, a.atttypmod), 'typeId', a.atttypid, 'modifier', a.atttypmod,
   'notNull', a.attnotnull, 'comment', col_description(c.oid, a.attnum),
   'default', CASE WHEN a.attgenerated = '' THEN pg_get_expr(d.adbin, c.oid) END,
   'generated', CASE WHEN a.attgenerated <> '' THEN pg_get_expr(d.adbin, c.oid) END,
   'identity', CASE a.attidentity WHEN 'a' THEN 'always' WHEN 'd' THEN 'by default' END`,
  `pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
   WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped`,
  'a.attnum',
);

const INDEXES = list(
  `'name', ic.relname, 'columns', ${columnNames('c.oid', '(i.indkey::int2[])[0:i.indnkeyatts - 1]')},
   'expressions', (SELECT json_agg(pg_get_indexdef(i.indexrelid, k, true) ORDER BY k) FROM generate_series(1, i.indnkeyatts) k),
   'unique', i.indisunique AND i.indisvalid, 'primary', i.indisprimary, 'exclusion', i.indisexclusion,
   'deferrable', NOT i.indimmediate,
   'nullsNotDistinct', coalesce((to_json(i) ->> 'indnullsnotdistinct')::boolean, false),
   'predicate', pg_get_expr(i.indpred, c.oid), 'method', am.amname, 'definition', pg_get_indexdef(i.indexrelid)`,
  `pg_index i JOIN pg_class ic ON ic.oid = i.indexrelid JOIN pg_am am ON am.oid = ic.relam WHERE i.indrelid = c.oid`,
  'NOT i.indisprimary, ic.relname',
);

// A key that points at a partitioned table is repeated for each partition; only the first is the user's.
const FOREIGN_KEYS = list(
  `'name', f.conname, 'columns', ${columnNames('c.oid', 'f.conkey')}, 'parent', ${tableKey('f.confrelid')},
   'parentColumns', ${columnNames('f.confrelid', 'f.confkey')}, 'deferrable', f.condeferrable, 'validated', f.convalidated,
   'onDelete', CASE f.confdeltype WHEN 'r' THEN 'restrict' WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null'
                                  WHEN 'd' THEN 'set default' ELSE 'no action' END`,
  `pg_constraint f WHERE f.conrelid = c.oid AND f.contype = 'f'
   AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = f.conparentid AND p.conrelid = c.oid)`,
  'f.conname',
);

const CHECKS = list(
  `'name', k.conname, 'expression', pg_get_expr(k.conbin, c.oid), 'validated', k.convalidated`,
  `pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'c'`,
  'k.conname',
);

const TRIGGERS = list(
  `'name', g.tgname, 'function', p.proname, 'definition', pg_get_triggerdef(g.oid)`,
  `pg_trigger g JOIN pg_proc p ON p.oid = g.tgfoid WHERE g.tgrelid = c.oid AND NOT g.tgisinternal
   AND g.tgenabled IN ('O', 'A')`,
  'g.tgname',
);

const TABLES = `
  SELECT json_build_object(
    'key', ${tableKey('c.oid')}, 'schema', n.nspname, 'name', c.relname, 'sqlName', format('%I.%I', n.nspname, c.relname),
    'kind', CASE c.relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'partitioned' WHEN 'v' THEN 'view'
                           WHEN 'm' THEN 'materialized' ELSE 'foreign' END,
    'columns', ${COLUMNS}, 'indexes', ${INDEXES}, 'foreignKeys', ${FOREIGN_KEYS}, 'checks', ${CHECKS}, 'triggers', ${TRIGGERS},
    'partitionKey', CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END,
    'partitionOf', (SELECT json_build_object('parent', ${tableKey('h.inhparent')}, 'constraint', pg_get_partition_constraintdef(c.oid))
                    FROM pg_inherits h WHERE c.relispartition AND h.inhrelid = c.oid),
    'inherited', c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits h WHERE h.inhparent = c.oid),
    'rowSecurity', c.relrowsecurity, 'comment', obj_description(c.oid, 'pg_class'),
    'definition', CASE WHEN c.relkind IN ('v', 'm') THEN rtrim(pg_get_viewdef(c.oid), ';') END)
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ${USER_SCHEMA}
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
  ORDER BY n.nspname, c.relname`;

const FUNCTIONS = `
  SELECT json_object_agg(proname, facts) FROM (
    SELECT p.proname, json_build_object(
      'volatile', bool_or(p.provolatile = 'v'), 'builtIn', bool_and(NOT (${USER_SCHEMA})),
      'aggregate', bool_or(p.prokind = 'a'), 'returnsSet', bool_or(p.proretset),
      'signatures', string_agg(pg_get_function_arguments(p.oid) || ' ' || coalesce(pg_get_function_result(p.oid), ''), '; '
                               ORDER BY p.proargtypes::regtype[]::text) FILTER (WHERE ${USER_SCHEMA}),
      'definitions', json_agg(pg_get_functiondef(p.oid) ORDER BY p.proargtypes::regtype[]::text)
                     FILTER (WHERE l.lanname IN ('sql', 'plpgsql') AND ${USER_SCHEMA}),
      'body', string_agg(CASE WHEN p.prosrc = '' THEN pg_get_functiondef(p.oid) ELSE p.prosrc END, E';\\n')
              FILTER (WHERE l.lanname IN ('sql', 'plpgsql') AND ${USER_SCHEMA})) AS facts
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
    WHERE p.provolatile = 'v' OR p.prokind = 'a' OR p.proretset OR ${USER_SCHEMA}
    GROUP BY p.proname) found`;

const UNVALIDATED = `
  SELECT json_build_object(
    'name', k.conname, 'table', ${tableKey('k.conrelid')}, 'expression', pg_get_expr(k.conbin, k.conrelid),
    'notNull', (SELECT attname FROM pg_attribute WHERE k.contype = 'n' AND attrelid = k.conrelid AND attnum = k.conkey[1]),
    'drop', format('ALTER %s DROP CONSTRAINT %I', owner, k.conname),
    'add', format('ALTER %s ADD CONSTRAINT %I %s', owner, k.conname, pg_get_constraintdef(k.oid)))
  FROM pg_constraint k, concat('TABLE ' || nullif(k.conrelid, 0)::regclass, 'DOMAIN ' || nullif(k.contypid, 0)::regtype) owner
  WHERE NOT k.convalidated AND k.conislocal AND k.conparentid = 0 ORDER BY owner, k.conname`;

type TypeFacts = Pick<Column, 'baseType' | 'isArray' | 'notNull' | 'enumValues' | 'domainChecks'> & {
  modifier: number;
};
type StoredColumn = Column & { typeId: string; modifier: number };

/** PostgreSQL packs a length, or a precision and scale, into one number, offset by four. */
function limitsOf(baseType: string, modifier: number): Pick<Column, 'maxLength' | 'precision' | 'scale'> {
  const none = { maxLength: null, precision: null, scale: null };
  if (modifier < 0) return none;
  const packed = modifier - 4;
  if (baseType === 'numeric') return { ...none, precision: packed >> 16, scale: ((packed & 0x7ff) ^ 0x400) - 0x400 };
  if (baseType === 'varchar' || baseType === 'bpchar') return { ...none, maxLength: packed };
  if (baseType.startsWith('time')) return { ...none, precision: modifier };
  return ['bit', 'varbit', 'vector', 'halfvec'].includes(baseType) ? { ...none, maxLength: modifier } : none;
}

function withType({ typeId, modifier, ...column }: StoredColumn, types: Record<string, TypeFacts>): Column {
  const { modifier: domainModifier = -1, ...type } = types[typeId] ?? {};
  const merged = { ...column, ...type };
  const notNull = column.notNull || merged.notNull;
  return { ...merged, notNull, ...limitsOf(merged.baseType, Math.max(modifier, domainModifier)) };
}

export async function readPostgresCatalog(clone: Clone): Promise<Catalog> {
  const read = async <T>(sql: string): Promise<T[]> =>
    (await clone.query(sql)).rows.flatMap(([json]) => (json ? [JSON.parse(json) as T] : []));
  const [types = {}] = await read<Record<string, TypeFacts>>(TYPES);
  const [functions = {}] = await read<Catalog['functions']>(FUNCTIONS);
  const [searchPath = []] = await read<string[]>('SELECT to_json(current_schemas(false))');
  const tables = (await read<Omit<Table, 'columns'> & { columns: StoredColumn[] }>(TABLES)).map((table) => ({
    ...table,
    columns: table.columns.map((column) => withType(column, types)),
  }));
  const access = await readAccess(clone, USER_SCHEMA, tableKey);
  return {
    searchPath,
    tables,
    functions,
    unvalidated: await read<UnvalidatedConstraint>(UNVALIDATED),
    ...(access && { access }),
  };
}
