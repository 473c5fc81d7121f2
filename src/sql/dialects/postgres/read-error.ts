import { kindOfSqlstate, type ErrorKind } from '../standard/error-kinds.js';

/** The server names the C function that raised an error, which tells apart errors of one SQLSTATE. */
const KINDS_BY_ROUTINE: Record<string, ErrorKind> = {
  '42P17 fireRIRrules': 'recursion',
  '54001 check_stack_depth': 'recursion',
  '42883 op_error': 'missing_operator',
  '42P10 infer_arbiter_indexes': 'missing_unique_key',
  '0A000 parse_extension_control_file': 'unavailable',
  '42704 get_role_oid': 'unavailable',
  '42704 get_rolespec_tuple': 'unavailable',
  '42704 regrolein': 'unavailable',
  '42704 get_tablespace_oid': 'unavailable',
  '42704 get_language_oid': 'unavailable',
  '42704 CreateFunction': 'unavailable',
  '42704 ExecuteDoStmt': 'unavailable',
};

/** `lc_messages` changes a message's words and quotes, but not the names in it. */
const QUOTED = /["»«]\s?(.+?)\s?["«»]/g;

function missingName(kind: ErrorKind, routine: string, message: string): string | undefined {
  if (routine === 'enum_in') return /(\S+?)\s?:/.exec(message)?.[1];
  if (kind === 'missing_operator') return /[-+*/<>=~!@#%^&|`?]+/.exec(message)?.[0];
  // A table that the FROM clause lacks is not missing from the schema.
  if (!kind.startsWith('missing_') || routine === 'errorMissingRTE') return undefined;
  const called = kind === 'missing_function' ? /([^\s(]+)\(/.exec(message)?.[1] : undefined;
  const quoted = [...message.matchAll(QUOTED)].map(([, name]) => name);
  // PL/pgSQL names a record before its field.
  return called ?? quoted.at(/^(plpgsql|exec)_/.test(routine) ? -1 : 0) ?? /\S+\.\S+/.exec(message)?.[0];
}

/** What an error's fields say of its kind, and of the name that it could not find. */
export function readErrorKind(code: string, routine: string, message: string): { kind: ErrorKind; missing?: string } {
  // Every setting is refused by one routine, so SET ROLE can be told only by its words.
  const isOfRole = routine === 'call_string_check_hook' && /^(role|tablespace) "/.test(message);
  const kind = isOfRole ? 'unavailable' : (KINDS_BY_ROUTINE[`${code} ${routine}`] ?? kindOfSqlstate(code));
  return { kind, missing: missingName(kind, routine, message)?.replaceAll('"', '').replace(/\[\]$/, '') };
}
