import { quoteLiteral, quoteName } from '../../../../sql/quote.js';
import { SqlError, type Clone } from '../../../engine.js';
import type { ExtensionRequest } from '../../../../sql/dialects/postgres/adapt-statement.js';
import { EXTENSION_STAND_INS } from './extension-stand-ins.js';

interface KnownExtension {
  /** Each type, and the built-in type that stands in for it. */
  types?: Record<string, string>;
  /** Functions of no arguments that uuid columns' defaults call, each with an expression that stands in for it. */
  defaults?: Record<string, string>;
  /** Its functions, schemas, operators and index methods. */
  names: string;
}

const KNOWN: Record<string, KnownExtension> = {
  postgis: {
    types: { geometry: 'text', geography: 'text', box2d: 'text', box3d: 'text' },
    names: 'st_* _st_* postgis* *geometry* geography* spatial_ref_sys gist && <-> ~ @',
  },
  postgis_raster: { types: { raster: 'text' }, names: 'st_* raster_*' },
  postgis_topology: { names: 'topology' },
  postgis_tiger_geocoder: { names: 'tiger tiger_data' },
  vector: {
    types: { vector: 'text', halfvec: 'text', sparsevec: 'text' },
    names: 'vector_* halfvec_* *_distance inner_product l2_* binary_quantize hnsw ivfflat <-> <=> <#> <+>',
  },
  citext: { types: { citext: 'text' }, names: 'citext*' },
  hstore: { types: { hstore: 'text' }, names: '*hstore* akeys avals skeys svals each exist defined -> ? @> ||' },
  ltree: { types: { ltree: 'text', lquery: 'text' }, names: '*ltree* nlevel subpath lca @> <@ ~ ?' },
  pg_trgm: { names: '*similarity *trgm* set_limit % <% %> <->' },
  pgcrypto: { names: 'crypt gen_salt gen_random_* digest hmac pgp_* encrypt* decrypt* armor dearmor' },
  'uuid-ossp': { defaults: { uuid_generate_v4: 'gen_random_uuid()' }, names: 'uuid_*' },
  pg_uuidv7: { defaults: { uuid_generate_v7: 'gen_random_uuid()' }, names: 'uuid_*' },
  semver: { types: { semver: 'text' }, names: '*semver*' },
  h3: { types: { h3index: 'text' }, names: 'h3_*' },
  ip4r: { types: { ip4: 'inet', ip4r: 'inet', ipaddress: 'inet', iprange: 'inet' }, names: 'ip4* ip6* gist >>= <<=' },
  timescaledb: { names: '*hypertable* time_bucket* add_*_policy remove_*_policy *chunk* first last *timescaledb*' },
  pg_graphql: { names: 'graphql graphql.* graphql_public' },
  pgsodium: { names: 'pgsodium pgsodium.*' },
  pgmq: { names: 'pgmq pgmq.*' },
  pg_partman: { names: 'partman partman.* create_parent part_config run_maintenance*' },
  pg_stat_statements: { names: 'pg_stat_statements*' },
  pgaudit: { names: 'pgaudit*' },
  dblink: { names: 'dblink*' },
  postgres_fdw: { names: 'postgres_fdw*' },
};

const STAND_IN = 'querydoc: stands in for the type of a missing extension';

function knownAs(name: string): KnownExtension | undefined {
  return Object.hasOwn(KNOWN, name) ? KNOWN[name] : undefined;
}

/** What a missing extension takes with it. Of an unknown one, that could be any function. */
export function namesOfExtension(name: string): string[] {
  const known = knownAs(name);
  return known ? [...Object.keys(known.types ?? {}), ...known.names.split(' ')] : [`${name}*`, '*(…)'];
}

export function mayNameStandIn(sql: string): boolean {
  return /geometry|geography|vec/i.test(sql);
}

export async function readStandIns(clone: Clone): Promise<Set<string>> {
  const { rows } = await clone.query(
    `SELECT typname FROM pg_type WHERE typtype = 'd' AND obj_description(oid, 'pg_type') = ${quoteLiteral(STAND_IN)}`,
  );
  return new Set(rows.map(([name]) => name ?? ''));
}

/** Creates an extension. When that can't be done, it makes stand-ins for its types, so that tables still build. */
export async function provideExtension(clone: Clone, { name, schema }: ExtensionRequest): Promise<SqlError | null> {
  try {
    if (await clone.createExtension(name, schema)) return null;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
  }
  const [types, defaults] = [Object.entries(knownAs(name)?.types ?? {}), Object.entries(knownAs(name)?.defaults ?? {})];
  const prefix = schema ? `${quoteName(schema)}.` : '';
  const standIn = EXTENSION_STAND_INS.get(name)?.(prefix).join(';\n');
  const statements = [
    ...(standIn ? [standIn] : []),
    ...types.map(
      ([type, base]) =>
        `CREATE DOMAIN ${prefix}${type} AS ${base}; COMMENT ON DOMAIN ${prefix}${type} IS '${STAND_IN}'`,
    ),
    ...defaults.map(
      ([call, value]) => `CREATE FUNCTION ${prefix}${call}() RETURNS uuid LANGUAGE sql AS 'SELECT ${value}'`,
    ),
  ];
  // One that is there already must not abort the session's transaction.
  for (const sql of statements)
    await clone.query(`DO ${quoteLiteral(`BEGIN ${sql}; EXCEPTION WHEN OTHERS THEN NULL; END`)}`);
  // An extension that is also known by its names has a stand-in for only a part of it.
  if (standIn && !knownAs(name)) return null;
  const standIns = types.length > 0 ? `; plain types stand in for its own` : '';
  return new SqlError(`extension "${name}" is not available on the clone${standIns}`, 'unavailable');
}
