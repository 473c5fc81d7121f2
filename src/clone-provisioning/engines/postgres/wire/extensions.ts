/**
 * The extensions that a clone may have. None of them reads files, runs programs, opens connections or shows other
 * databases, which rules out the likes of dblink, file_fdw, postgres_fdw, pageinspect and pg_stat_statements.
 */
export const ALLOWED_EXTENSIONS: readonly string[] = [
  'bloom',
  'btree_gin',
  'btree_gist',
  'citext',
  'cube',
  'dict_int',
  'earthdistance',
  'fuzzystrmatch',
  'hstore',
  'intarray',
  'isn',
  'lo',
  'ltree',
  'moddatetime',
  'pg_trgm',
  'pgcrypto',
  'plpgsql',
  'postgis',
  'seg',
  'tablefunc',
  'tcn',
  'tsm_system_rows',
  'tsm_system_time',
  'unaccent',
  'uuid-ossp',
  'vector',
];

/**
 * The only privileged code in a clone. It is a function so that it joins the session's open transaction, and it
 * checks the allow-list itself because any SQL can call it.
 *
 * An install script runs as a superuser and could be tricked into calling a function planted in its target schema.
 * Scripts that PostgreSQL marks as trusted guard against that. The others run in an empty schema and are then moved,
 * or, when they can't move, only in a schema that holds no code of the user's.
 */
export const CREATE_EXTENSION_FUNCTION = `
CREATE FUNCTION pg_catalog.querydoc_create_extension(wanted text, target text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  available record;
  required text;
  space oid;
BEGIN
  IF EXISTS (SELECT FROM pg_extension WHERE extname = wanted) THEN RETURN; END IF;
  SELECT v.relocatable, v.requires, (to_jsonb(v) ->> 'trusted')::boolean AS trusted INTO available
  FROM pg_available_extensions e JOIN pg_available_extension_versions v
    ON v.name = e.name AND v.version = e.default_version
  WHERE e.name = wanted AND wanted IN (${ALLOWED_EXTENSIONS.map((name) => `'${name}'`).join(', ')});
  IF NOT FOUND THEN RAISE feature_not_supported; END IF;
  FOREACH required IN ARRAY coalesce(available.requires, '{}') LOOP
    PERFORM querydoc_create_extension(required, target);
  END LOOP;
  space := quote_ident(target)::regnamespace;
  IF available.trusted THEN
    EXECUTE format('CREATE EXTENSION %I SCHEMA %I', wanted, target);
  ELSIF available.relocatable AND available.requires IS NULL THEN
    CREATE SCHEMA querydoc_staging;
    EXECUTE format('CREATE EXTENSION %I SCHEMA querydoc_staging', wanted);
    EXECUTE format('ALTER EXTENSION %I SET SCHEMA %I', wanted, target);
    DROP SCHEMA querydoc_staging;
  ELSIF EXISTS (
    SELECT FROM (
      SELECT pronamespace, proowner FROM pg_proc WHERE prorettype <> 'trigger'::regtype
      UNION ALL SELECT oprnamespace, oprowner FROM pg_operator
      UNION ALL SELECT typnamespace, typowner FROM pg_type WHERE typtype = 'd'
    ) code (namespace, owner) JOIN pg_roles r ON r.oid = code.owner
    WHERE NOT r.rolsuper AND (code.namespace = space
      OR code.namespace IN (SELECT extnamespace FROM pg_extension WHERE extname = ANY (available.requires)))
  ) THEN
    RAISE feature_not_supported;
  ELSE
    EXECUTE format('CREATE EXTENSION %I SCHEMA %I', wanted, target);
  END IF;
  -- As its owner, the session can comment on it or drop it, as migrations do.
  UPDATE pg_extension SET extowner = r.oid FROM pg_roles r WHERE extname = wanted AND r.rolname = current_setting('role');
END $$`;
