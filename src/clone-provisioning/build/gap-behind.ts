import { tryParse } from '../../sql/parse.js';
import { findAll, lastName } from '../../sql/walk.js';
import { wordsOf } from '../../sql/words.js';
import { SqlError } from '../engine.js';
import type { SchemaGap } from '../../discovery/project/schema-project.js';
import { typeOfColumn, UNIQUE_KEY } from '../../discovery/project/defined-objects.js';
import { RUNNER_TABLES } from '../../discovery/project/runner-tables.js';

/** The spellings under which a gap may know what an error says is missing. */
function missingNames(error: SqlError, sql: string): string[] {
  if (error.is('missing_unique_key')) return [UNIQUE_KEY];
  const full = error.fields.missing?.toLowerCase();
  if (!full) return error.is('missing_object') ? typesNamedBy(error, sql) : [];
  const bare = full.slice(full.lastIndexOf('.') + 1);
  // A schema is missed when a function in it is called.
  return error.is('missing_function', 'missing_schema') ? [full, bare, `${bare}(…)`] : [full, bare];
}

/** The type of a routine's argument is not set off in a message, so it is looked up in the statement. */
function typesNamedBy({ message }: SqlError, sql: string): string[] {
  const types = findAll(tryParse(sql), 'FunctionParameter').map(({ argType }) => lastName(argType?.names));
  return types.filter((name) => wordsOf(message).includes(name));
}

function matches(pattern: string, name: string): boolean {
  if (!pattern.includes('*')) return pattern === name;
  const parts = pattern.split('*').map((part) => part.replace(/[^\w]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`).test(name);
}

/**
 * The gap that explains why `sql` failed, or null when the failure is the statement's own.
 * A gap explains only an error that names one of its objects as missing, so a misspelt name is never excused.
 */
export function gapBehind(error: SqlError, sql: string, gaps: SchemaGap[]): SchemaGap | null {
  const words = wordsOf(`${error.message} ${sql}`);
  const isMismatch = error.is('type_mismatch', 'missing_operator');
  const missing = [...missingNames(error, sql), ...(isMismatch ? words.map(typeOfColumn) : [])];
  const [isColumn, isRelation] = [error.is('missing_column'), error.is('missing_table')];
  // An index is dropped without naming its table.
  const namesItsTable = isColumn || isRelation || isMismatch || missing[0] === UNIQUE_KEY;
  const inReach = gaps.filter(
    ({ table }) => !table || !namesItsTable || wordsOf(table).every((word) => words.includes(word)),
  );

  const defines = ({ objects, table }: SchemaGap): boolean =>
    (table !== undefined || !isColumn) && objects.some((object) => missing.includes(object.toLowerCase()));
  const mayDefine = ({ mayDefine: patterns = [], objects }: SchemaGap): boolean =>
    // An extension, which is named in `objects`, adds no column to the user's tables.
    !(isColumn && objects.length > 0) && patterns.some((pattern) => missing.some((name) => matches(pattern, name)));
  const isRunners = isRelation && missing.some((name) => name !== 'migrations' && Object.hasOwn(RUNNER_TABLES, name));
  const runnerGap = { file: '(migration tool)', line: 1, objects: missing.slice(-1), reason: 'the tool creates it' };
  return inReach.find(defines) ?? inReach.find(mayDefine) ?? (isRunners ? runnerGap : null);
}

/** An error as a gap stores it. */
export function gapCause({ message, kind, code, fields }: SqlError): Pick<SchemaGap, 'reason' | 'error'> {
  return { reason: message.split('\n')[0] ?? '', error: { kind, code, missing: fields.missing } };
}

export function errorOfGap({ reason, error }: SchemaGap): SqlError {
  return new SqlError(reason, error?.kind ?? 'other', { missing: error?.missing }, error?.code ?? '');
}
