import { lexemeAt } from '../../sql/lex.js';
import { scanStatements } from '../../sql/split.js';

/**
 * A rough list of what some SQL makes and touches, by lower-case names.
 * It comes from the lexer, since it must also serve other dialects and text with template markers in it.
 */
export interface Outline {
  /** Tables and views that are created, or renamed to. */
  tables: Set<string>;
  /** The same, with their schemas; the schema is empty where none is written. */
  qualifiedTables: Set<string>;
  /** Every name that is created: tables, types, functions, indexes and added columns. */
  created: Set<string>;
  dropped: Set<string>;
  altered: Set<string>;
  /** Schemas that are created, and schemas that objects are created in. */
  schemas: Set<string>;
  schemasUsed: Set<string>;
  extensions: Set<string>;
  /** Whether any statement is CREATE, ALTER, DROP or DO. */
  defines: boolean;
  /** Whether any statement changes rows. */
  writes: boolean;
}

const MAX_WORDS = 200;
const NAME = String.raw`(?:(\S+) \. )?(\S+)`;
const CREATE = new RegExp(
  String.raw`^create (?:\w+ ){0,4}?(table|view|type|domain|function|procedure|sequence|index|schema|extension|trigger) (?:concurrently )?(?:if not exists )?${NAME}`,
);
const ALTER = new RegExp(String.raw`^alter table (?:if exists )?(?:only )?${NAME}`);
const DROP = new RegExp(String.raw`^drop (?:materialized )?\w+ (?:concurrently )?(?:if exists )?${NAME}`);
const TABLE_PART =
  / (add|drop) (?:column |constraint )?(?:if (?:not )?exists )?(?!primary|unique|foreign|check|not |default)(\w+)/g;

/** A statement's first words and signs, unquoted, in lower case and a space apart. */
export function openingOf(sql: string, limit = MAX_WORDS): string {
  const words: string[] = [];
  for (let at = 0; at < sql.length && words.length < limit;) {
    const { kind, end } = lexemeAt(sql, at);
    if (kind === 'quoted') words.push(sql[at] === '"' ? sql.slice(at + 1, end - 1).replace(/\s/g, '_') : "''");
    else if (kind !== 'space' && kind !== 'comment' && sql[at] !== '`') words.push(sql.slice(at, end));
    at = end;
  }
  return words.join(' ').toLowerCase();
}

function noteCreate(outline: Outline, opening: string): void {
  const [, kind, schema = '', name = ''] = CREATE.exec(opening) ?? [];
  if (!kind || name === 'on' || /^create (or replace )?temp/.test(opening)) return;
  if (kind === 'schema') outline.schemas.add(name);
  else if (kind === 'extension') outline.extensions.add(name);
  else outline.created.add(name);
  if (schema) outline.schemasUsed.add(schema);
  if (kind === 'table' || kind === 'view') {
    outline.tables.add(name);
    outline.qualifiedTables.add(`${schema}.${name}`);
  }
}

function noteAlter(outline: Outline, opening: string): void {
  const table = ALTER.exec(opening)?.[2];
  if (!table) return;
  outline.altered.add(table);
  for (const [, verb, name = ''] of opening.matchAll(TABLE_PART))
    outline[verb === 'add' ? 'created' : 'dropped'].add(name);
  const [, part, newName] = / rename (.*)to (\S+)$/.exec(opening) ?? [];
  if (newName) outline.created.add(newName);
  if (newName && !part) outline.tables.add(newName);
}

export function outlineOf(texts: string[]): Outline {
  const set = (): Set<string> => new Set();
  const outline: Outline = {
    ...{ tables: set(), qualifiedTables: set(), created: set(), dropped: set(), altered: set() },
    ...{ schemas: set(), schemasUsed: set(), extensions: set(), defines: false, writes: false },
  };
  for (const text of texts) {
    for (const { sql } of scanStatements(text)) {
      const verb = /^\w*/.exec(sql)?.[0].toLowerCase() ?? '';
      outline.writes ||= ['insert', 'copy', 'update', 'delete', 'merge', 'truncate'].includes(verb);
      outline.defines ||= ['create', 'alter', 'drop', 'do'].includes(verb);
      if (verb === 'create') noteCreate(outline, openingOf(sql, 14));
      for (const { index } of verb === 'do' ? sql.matchAll(/^\s*create\s+table\s/gim) : []) {
        const name = CREATE.exec(openingOf(sql.slice(index), 14))?.[3];
        if (name) outline.tables.add(name);
      }
      if (verb === 'alter') noteAlter(outline, openingOf(sql));
      const dropped = verb === 'drop' && DROP.exec(openingOf(sql, 10))?.[2];
      if (dropped) outline.dropped.add(dropped);
    }
  }
  return outline;
}
