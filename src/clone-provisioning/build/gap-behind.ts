import { wordsOf } from '../../sql/words.js';
import type { SqlError } from '../engine.js';
import type { SchemaGap } from '../../discovery/project/schema-project.js';
import { typeOfColumn, UNIQUE_KEY } from '../../discovery/project/defined-objects.js';
import { RUNNER_TABLES } from '../../discovery/project/runner-tables.js';

/** The spellings under which a gap may know what an error says is missing. */
function missingNames({ message, code }: SqlError): string[] {
  if (code === '42P10' && message.includes('ON CONFLICT')) return [UNIQUE_KEY];
  const operator = /^operator does not exist: .*?([-+*/<>=~!@#%^&|`?]+)/.exec(message);
  if (operator) return [operator[1] ?? ''];
  const withoutClass = /^data type (\S+).* has no default operator class for access method "(.+)"/.exec(message);
  if (withoutClass) return withoutClass.slice(1);
  const named =
    /^invalid input value for enum (.+?):/.exec(message) ??
    /^(?:function|procedure) (.+?)\(.*\) does not exist/.exec(message) ??
    /^could not find a function named "(.+)"/.exec(message) ??
    /^(?:Catalog|Binder) Error: .*?(?:with name|column(?: named)?) "?([^\s"]+)/.exec(message) ??
    /^[a-z -]+?"(.+?)".* does not exist/.exec(message) ??
    /^(?:column|type) (\S+) does not exist/.exec(message) ??
    /^(?:record "\w+" has no field|column) "(.+?)"(?: named in key| specified in USING|$)/.exec(message);
  const full = named?.[1]?.replaceAll('"', '').replace(/\[\]$/, '').toLowerCase();
  if (!full) return [];
  const bare = full.slice(full.lastIndexOf('.') + 1);
  // A schema is missed when a function in it is called.
  return code === '42883' || code === '3F000' ? [full, bare, `${bare}(…)`] : [full, bare];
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
  const isMismatch = error.code === '42804' || error.message.startsWith('operator does not exist');
  const missing = [...missingNames(error), ...(isMismatch ? words.map(typeOfColumn) : [])];
  const [isColumn, isRelation] = [error.code === '42703', error.code === '42P01'];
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

/** Whether a statement failed only because the clone is unprivileged or lacks an extension. */
export function isCloneLimit({ code, message }: SqlError): boolean {
  return (
    code === '42501' ||
    /^(extension ".*" is not available|(role|language|tablespace) ".*" does not exist)/.test(message)
  );
}
