import { CREATE_ROLE_RECORD, ROLE_RECORD, type RoleMapping } from '../../../../sql/dialects/postgres/role-record.js';
import { quoteLiteral, quoteName } from '../../../../sql/quote.js';
import { SqlError, type Clone } from '../../../engine.js';

const ENSURE_RECORD = `DO $record$ BEGIN
  IF to_regnamespace('${ROLE_RECORD}') IS NULL THEN ${CREATE_ROLE_RECORD}; END IF;
END $record$`;

/** Kept only while a schema's script runs, when each stand-in is committed as it is chosen. */
const remembered = new WeakMap<Clone, { standIns?: Map<string, string> }>();

export async function rememberingRoles(clone: Clone, run: () => Promise<void>): Promise<void> {
  remembered.set(clone, {});
  await run().finally(() => remembered.delete(clone));
}

/** Each role's stand-in. One is chosen for a role that has none yet. */
export async function standInsFor(clone: Clone, roles: string[]): Promise<Map<string, string>> {
  const memory = remembered.get(clone) ?? {};
  const missing = roles.filter((role) => !memory.standIns?.has(role));
  if (memory.standIns && missing.length === 0) return memory.standIns;
  const calls = missing.map((role) => `${ROLE_RECORD}.stand_in(${quoteLiteral(role)})`);
  const [result] = await clone.batch([{ sql: `${ENSURE_RECORD}; SELECT ${calls.join(', ')}` }]);
  if (!result || result instanceof SqlError) throw result;
  const chosen = missing.map((role, at): [string, string] => [role, result.rows[0]?.[at] ?? '']);
  return (memory.standIns = new Map([...(memory.standIns ?? []), ...chosen]));
}

/** Runs `adapt` once to learn which roles it needs, and again when they have stand-ins. */
export async function withRoleMapping<T>(clone: Clone, adapt: (roles: RoleMapping) => T): Promise<T> {
  const wanted = new Set<string>();
  let needsRecord = false;
  const record = (): string => ((needsRecord = true), ROLE_RECORD);
  const first = adapt({ record, standIn: (role) => (wanted.add(role), record()) });
  if (!needsRecord) return first;
  const standIns = await standInsFor(clone, [...wanted]);
  return wanted.size === 0 ? first : adapt({ record, standIn: (role) => quoteName(standIns.get(role) ?? '') });
}
