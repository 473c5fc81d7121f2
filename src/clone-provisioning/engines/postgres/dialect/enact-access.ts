import {
  grantsHeld,
  groupsOf,
  policiesFor,
  PUBLIC,
  skipsPolicies,
  type Access,
  type Guarded,
} from '../../../../sql/access.js';
import type { Catalog } from '../../../../sql/catalog.js';
import { ROLE_RECORD } from '../../../../sql/dialects/postgres/role-record.js';
import { quoteLiteral, quoteName } from '../../../../sql/quote.js';
import { applyEdits } from '../../../../sql/text-edits.js';
import { looseTokens } from '../../../../sql/tokens.js';
import { SqlError, type Clone } from '../../../engine.js';
import { standInsFor } from './map-roles.js';

type StandIns = Map<string, string>;

const KEYWORDS = {
  relation: 'TABLE',
  sequence: 'SEQUENCE',
  schema: 'SCHEMA',
  function: 'ROUTINE',
  procedure: 'ROUTINE',
};
const NAMING_WORDS = new Map([
  ['current_user', `${ROLE_RECORD}.name_of(current_user)`],
  ['current_role', `${ROLE_RECORD}.name_of(current_user)`],
  ['session_user', `${ROLE_RECORD}.name_of(current_setting('role'))`],
  ['pg_has_role', `${ROLE_RECORD}.has_role`],
]);

/** SQL that asks who is running it gets the role's own name, not the stand-in's. */
function withOwnNames(sql: string): string {
  if (!/_user|_role/i.test(sql)) return sql;
  const tokens = looseTokens(sql);
  const edits = tokens.flatMap((token, at) => {
    const text = NAMING_WORDS.get(token.text);
    return text && tokens[at - 1]?.text !== '.' ? [{ ...token, text }] : [];
  });
  return applyEdits(sql, edits);
}

function namingFunctions(access: Access, standIns: StandIns): string[] {
  const names = [...standIns].map(([role, standIn]) => `WHEN ${quoteLiteral(standIn)} THEN ${quoteLiteral(role)}`);
  const pairs = (any: boolean): string =>
    [...standIns.keys()]
      .flatMap((role) => groupsOf(access, role, any).map((group) => `(${quoteLiteral(role)}, ${quoteLiteral(group)})`))
      .join(', ');
  const define = (signature: string, type: string, value: string): string =>
    `CREATE FUNCTION ${ROLE_RECORD}.${signature} RETURNS ${type} LANGUAGE sql STABLE AS ${quoteLiteral(`SELECT ${value}`)}`;
  return [
    define('name_of(text)', 'name', `(CASE $1 ${names.join(' ')} ELSE 'postgres' END)::name`),
    define(
      'has_role(text, text, text)',
      'boolean',
      `$1 = 'postgres' OR ($1, $2) IN (${pairs(false)}) OR lower($3) = 'member' AND ($1, $2) IN (${pairs(true)})`,
    ),
    define('has_role(text, text)', 'boolean', `${ROLE_RECORD}.has_role(${ROLE_RECORD}.name_of(current_user), $1, $2)`),
    `GRANT USAGE ON SCHEMA ${ROLE_RECORD} TO PUBLIC`,
    `GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA ${ROLE_RECORD} TO PUBLIC`,
  ];
}

/** Gives each stand-in what its role holds as a member, an owner or a superuser. */
function indirectGrants(access: Access, built: Guarded | undefined, object: Guarded, standIns: StandIns): string[] {
  return [...standIns].flatMap(([role, standIn]) => {
    const lacking = grantsHeld(access, role, object).filter(
      (grant) => !(built?.grants.includes(grant) && [role, PUBLIC].includes(grant.role)),
    );
    const privileges = lacking.map(({ privilege, column }) =>
      column ? `${privilege} (${quoteName(column)})` : privilege,
    );
    return lacking.length
      ? `GRANT ${privileges.join(', ')} ON ${KEYWORDS[object.kind]} ${object.sqlName} TO ${standIn}`
      : [];
  });
}

/** Makes each policy name exactly the stand-ins that it applies to, and lets those through that skip policies. */
function exactPolicies(access: Access, table: Guarded, standIns: StandIns): string[] {
  const among = (test: (role: string) => boolean): string =>
    [...standIns].flatMap(([role, standIn]) => (test(role) ? standIn : [])).join(', ');
  const skipping = among((role) => skipsPolicies(access, role, table));
  const changes = table.policies.flatMap((policy) => {
    const name = `${quoteName(policy.name)} ON ${table.sqlName}`;
    const roles = among((role) => policiesFor(access, role, table).includes(policy));
    const named = among((role) => policy.roles.includes(role) || policy.roles.includes(PUBLIC));
    const clauses = `${policy.using ? `USING (${policy.using})` : ''} ${policy.check ? `WITH CHECK (${policy.check})` : ''}`;
    if (roles === named && withOwnNames(clauses) === clauses) return [];
    return roles ? `ALTER POLICY ${name} TO ${roles} ${withOwnNames(clauses)}` : `DROP POLICY ${name}`;
  });
  return [
    ...changes,
    ...(skipping ? [`CREATE POLICY querydoc_skips ON ${table.sqlName} TO ${skipping} USING (true)`] : []),
    ...(table.forcesRowSecurity ? [`ALTER TABLE ${table.sqlName} NO FORCE ROW LEVEL SECURITY`] : []),
  ];
}

function redefinitions({ routine, sqlName, runsAsOwner }: Guarded, view: string | null | undefined): string[] {
  const body = routine?.body ?? view ?? '';
  const named = withOwnNames(body);
  if (named === body) return [];
  if (routine) return [routine.definition.replace(body, () => named)];
  return [`CREATE OR REPLACE VIEW ${sqlName} ${runsAsOwner ? '' : 'WITH (security_invoker)'} AS ${named}`];
}

/** Views and definer routines act with their owner's rights, so those alone really change hands. */
function handOver({ kind, schema, sqlName, owner, runsAsOwner }: Guarded, standIns: StandIns): string[] {
  const standIn = owner && runsAsOwner && standIns.get(owner);
  if (!standIn) return [];
  return [
    `GRANT CREATE ON SCHEMA ${quoteName(schema)} TO ${standIn}`,
    `ALTER ${KEYWORDS[kind]} ${sqlName} OWNER TO ${standIn}`,
  ];
}

/**
 * Changes a private clone so that these roles' stand-ins act as the roles would under `access`, and gives their names.
 * The session keeps every right, so it can still load rows.
 */
export async function enactAccess(clone: Clone, catalog: Catalog, access: Access, roles: string[]): Promise<StandIns> {
  const owners = access.objects.flatMap(({ owner, runsAsOwner }) => (runsAsOwner && owner) || []);
  const chosen = await standInsFor(clone, [...new Set([...roles, ...owners])]);
  const standIns = new Map([...chosen].map(([role, standIn]) => [role, quoteName(standIn)]));
  const built = new Map(catalog.access?.objects.map((object) => [object.sqlName, object]));
  const tables = new Map(catalog.tables.map((table) => [table.sqlName, table]));
  const statements = [
    ...namingFunctions(access, standIns),
    ...access.objects.flatMap((object) => {
      const table = tables.get(object.sqlName);
      return [
        ...redefinitions(object, table?.kind === 'view' ? table.definition : null),
        ...handOver(object, standIns),
        ...indirectGrants(access, built.get(object.sqlName), object, standIns),
        ...(table?.rowSecurity ? exactPolicies(access, object, standIns) : []),
      ];
    }),
  ];
  const [result] = await clone.batch([{ sql: ['SET LOCAL check_function_bodies = off', ...statements].join('\n;') }]);
  if (result instanceof SqlError) throw result;
  return standIns;
}
