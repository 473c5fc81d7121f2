import { wordsOf } from '../../../sql/words.js';
import type { SchemaGap, Script } from '../../project/schema-project.js';
import { ONE_QUERY } from '../../scripts/transaction-rules.js';
import type { Entry } from './changelog.js';

/** Where a changeset stands, and how to read a file that it names. */
export interface Context {
  file: string;
  /** The path that Liquibase knows its changelog by. */
  logicalPath: string;
  read(attributes: Entry['attributes']): Promise<{ file: string; sql: string } | null>;
}

const SQL_CHANGES = ['sql', 'sqlFile', 'createProcedure'];
const NO_CHANGES = [
  'comment',
  'rollback',
  'preConditions',
  'validCheckSum',
  'tagDatabase',
  'empty',
  'output',
  'modifySql',
];

/** Whether PostgreSQL is among the databases that it is for, with no context or label asked for. */
export function isForUs({ attributes: { dbms = 'all', ignore, context = '', contextfilter = '' } }: Entry): boolean {
  const names = dbms
    .toLowerCase()
    .split(',')
    .map((name) => name.trim());
  const wanted = names.filter((name) => !name.startsWith('!'));
  if (ignore === 'true' || names.includes('!postgresql') || (context + contextfilter).startsWith('@')) return false;
  return wanted.length === 0 || wanted.includes('all') || wanted.includes('postgresql');
}

/** The SQL with a semicolon for each of its own delimiters. */
function withSemicolons(sql: string, delimiter = ';'): string {
  const mark = delimiter
    .replace(/\\n|\\r|[\\^]|(?<=.)\$$/g, (part) => (delimiter.startsWith('$') ? part : ''))
    .toLowerCase();
  const ended = (line: string): string =>
    line.trimEnd().toLowerCase().endsWith(mark) &&
    !line.includes('--') &&
    (line.trim().length === mark.length || !/^[\w$]/.test(mark))
      ? `${line.trimEnd().slice(0, -mark.length)};`
      : line;
  return mark === ';' || mark === '' ? sql : sql.split('\n').map(ended).join('\n');
}

async function sqlOf(change: Entry, context: Context): Promise<Pick<Script, 'file' | 'sql' | 'line'> | null> {
  const { attributes, children } = change;
  const inline = children.find(({ name }) => name === 'sql' || name === 'procedureText') ?? change;
  const found = attributes.path ? await context.read(attributes) : { file: context.file, sql: inline.text };
  const line = attributes.path ? 1 : inline.line;
  return found && { file: found.file, sql: withSemicolons(found.sql, attributes.enddelimiter), line };
}

async function downOf({ children }: Entry, context: Context): Promise<Script['down']> {
  const changes = children
    .filter(({ name }) => name === 'rollback')
    .flatMap((undo) => (undo.children.length > 0 ? undo.children : { ...undo, name: 'sql' }));
  if (!changes.every(({ name }) => SQL_CHANGES.includes(name))) return null;
  const parts = await Promise.all(changes.map((change) => sqlOf(change, context)));
  return parts[0]?.sql.trim() ? { file: parts[0].file, sql: parts.map((part) => part?.sql ?? '').join('\n;') } : null;
}

function valuesIn({ attributes, children, text }: Entry): string[] {
  return [text, ...Object.values(attributes), ...children.flatMap(valuesIn)];
}

function gapFor(change: Entry, file: string): SchemaGap {
  const reason = `Liquibase makes the SQL of this \`${change.name}\`, and is never run`;
  return { file, line: change.line, objects: [], mayDefine: wordsOf(valuesIn(change).join(' ')), reason };
}

/** A script for each of a changeset's changes in SQL, and a gap for each of the others. */
export async function readChangeSet(entry: Entry, context: Context): Promise<{ scripts: Script[]; gaps: SchemaGap[] }> {
  const { attributes, children } = entry;
  const is = (name: string, value: string): boolean => attributes[name]?.toLowerCase() === value;
  const changes = children.filter(
    (child) =>
      !NO_CHANGES.includes(child.name) &&
      !(child.name.toLowerCase() in attributes && child.name !== 'sql') &&
      isForUs(child),
  );
  const onFail = children.find(({ name }) => name === 'preConditions');
  const goesOn = /mark_ran|continue/i.test(onFail ? valuesIn(onFail).join(' ') : '');
  const name = `${attributes.logicalfilepath ?? context.logicalPath}::${attributes.id}::${attributes.author}`;
  const down = changes.length === 1 ? await downOf(entry, context) : null;
  const [scripts, gaps]: [Script[], SchemaGap[]] = [[], []];
  for (const change of changes) {
    const found = SQL_CHANGES.includes(change.name) ? await sqlOf(change, context) : null;
    if (!found) {
      gaps.push(gapFor(change, context.file));
      continue;
    }
    const isOutside = is('runintransaction', 'false');
    scripts.push({
      ...found,
      id: scripts.length === 0 ? name : `${name}#${scripts.length + 1}`,
      recordedAs: name,
      kind: is('runonchange', 'true') || is('runalways', 'true') ? 'repeatable' : 'migration',
      transaction: isOutside ? 'statement' : scripts.length === 0 ? 'file' : 'previous',
      ...((!isOutside || change.attributes.splitstatements === 'false') && { queries: ONE_QUERY }),
      ...((goesOn || is('failonerror', 'false')) && { isConditional: true }),
      down,
    });
  }
  return { scripts, gaps };
}
