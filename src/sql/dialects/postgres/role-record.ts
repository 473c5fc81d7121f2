/**
 * Roles belong to a whole server, so a script's own can't be created. Each is mapped to a stand-in: one of a fixed set
 * of roles that have no rights and can't log in. Grants and policies name the stand-ins. What a stand-in can't hold
 * without touching other databases (its name, attributes and memberships) is recorded in this schema of the clone, and
 * so are owners and forced row security, which would get in the way of every other check.
 */
export const ROLE_RECORD = 'querydoc_roles';

export const STAND_IN_PREFIX = 'querydoc_role_';
export const STAND_IN_COUNT = 48;

/** The name under which CURRENT_USER and its like are recorded. */
export const MIGRATING_ROLE = 'current_user';

const flag = (name: string, attribute: string, fallback = false): string =>
  `coalesce((attributes ->> '${attribute}')::boolean, ${fallback}) AS ${name}`;

export const CREATE_ROLE_RECORD = `
  CREATE SCHEMA ${ROLE_RECORD};
  CREATE TABLE ${ROLE_RECORD}.roles (name text PRIMARY KEY, stand_in text NOT NULL, attributes jsonb NOT NULL DEFAULT '{}');
  CREATE TABLE ${ROLE_RECORD}.members (role text, member text, inherits boolean, PRIMARY KEY (role, member));
  CREATE TABLE ${ROLE_RECORD}.objects (id oid PRIMARY KEY, owner text, forced boolean);
  CREATE VIEW ${ROLE_RECORD}.pg_roles AS
    SELECT r.oid, name::name AS rolname, ${flag('rolsuper', 'superuser')}, ${flag('rolinherit', 'inherit', true)},
      ${flag('rolcanlogin', 'canlogin')}, ${flag('rolbypassrls', 'bypassrls')}, ${flag('rolcreatedb', 'createdb')},
      ${flag('rolcreaterole', 'createrole')}, ${flag('rolreplication', 'isreplication')}
    FROM ${ROLE_RECORD}.roles JOIN pg_catalog.pg_roles r ON r.rolname = stand_in WHERE attributes ? 'created'
    UNION ALL
    SELECT oid, rolname, rolsuper, rolinherit, rolcanlogin, rolbypassrls, rolcreatedb, rolcreaterole, rolreplication
    FROM pg_catalog.pg_roles WHERE rolname = current_user OR rolname LIKE 'pg\\_%';
  CREATE FUNCTION ${ROLE_RECORD}.stand_in(wanted text) RETURNS text LANGUAGE sql AS $stand_in$
    INSERT INTO ${ROLE_RECORD}.roles
    SELECT wanted, rolname FROM pg_catalog.pg_roles
    WHERE rolname LIKE '${STAND_IN_PREFIX}%' AND pg_has_role(oid, 'MEMBER') AND lower(wanted) <> 'public'
      AND rolname NOT IN (SELECT stand_in FROM ${ROLE_RECORD}.roles)
    ORDER BY rolname LIMIT 1 ON CONFLICT DO NOTHING;
    SELECT coalesce((SELECT stand_in FROM ${ROLE_RECORD}.roles WHERE name = wanted),
      CASE lower(wanted) WHEN 'public' THEN 'public' ELSE 'more roles than a clone can stand in for' END)
  $stand_in$`;

/** How a script's roles reach the clone. Either call says that the record is needed. */
export interface RoleMapping {
  /** The stand-in's name, ready for SQL. */
  standIn(role: string): string;
  /** The record's schema. */
  record(): string;
}
