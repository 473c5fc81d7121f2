import { lexemeAt } from '../../sql/lex.js';
import { quoteLiteral, quoteName } from '../../sql/quote.js';
import { scanStatements } from '../../sql/split.js';
import { applyEdits } from '../../sql/text-edits.js';
import { deepWords } from '../../sql/words.js';
import { withoutConditions } from './go-conditions.js';
import { blank } from './migration-files.js';
import { outlineOf } from './outline.js';

/** One use of a template variable. */
interface Marker {
  name: string;
  start: number;
  end: number;
  /** Whether it can only be a marker. In a string or a function's body it may be the author's own text. */
  certain: boolean;
  fallback?: string;
  /** psql's `:'name'` and `:"name"` quote the value. */
  quote?: (value: string) => string;
}

const MARKER = new RegExp(
  [
    String.raw`/\* TEMPLATE: (?<comment>\w+) \*/`,
    String.raw`\{\{-?\s*(?:index \.\w+ "(?<key>\w+)"|[.$]?(?:\w+\.)*(?<field>[a-z_]\w*))\s*(?:\|[\w\s|]+)?-?\}\}`,
    String.raw`\$\{(?<!\$\w*\$\{)(?<shell>[a-z_][\w.:]*?)(?::?-(?<fallback>[^}\n]*))?\}`,
    String.raw`(?:(?<![\w:\])])|(?<=::)):(?<quote>["']?)(?<psql>[a-z_]\w*)\k<quote>`,
    String.raw`@(?<at>extschema)@`,
  ].join('|'),
  'gi',
);
const SET = /^\\set\s+(\w+)\s+(?:'([^'\n]*)'|([\w.]+)$)/gm;

/** Gives a function that says what kind of text an offset lies in. Offsets must not go back. */
function contextReader(sql: string): (offset: number) => 'code' | 'subscript' | 'name' | 'quoted' | 'comment' {
  let [start, brackets] = [0, 0];
  let lexeme = lexemeAt(sql, 0);
  return (offset) => {
    while (lexeme.end <= offset) {
      if (lexeme.kind === 'other') brackets += Number(sql[start] === '[') - Number(sql[start] === ']');
      lexeme = lexemeAt(sql, (start = lexeme.end));
    }
    if (lexeme.kind === 'quoted' && sql[start] === '"') return 'name';
    if (lexeme.kind === 'comment' || lexeme.kind === 'quoted') return lexeme.kind;
    return brackets > 0 ? 'subscript' : 'code';
  };
}

function withoutCopyRows(sql: string): string {
  const edits = [...scanStatements(sql)].flatMap(({ end, copyData }) => {
    if (!copyData) return [];
    const start = sql.indexOf(copyData, end);
    return { start, end: start + copyData.length, text: ' '.repeat(copyData.length) };
  });
  return applyEdits(sql, edits);
}

function markersIn(script: string): Marker[] {
  const sql = withoutCopyRows(script);
  const contextAt = contextReader(sql);
  return [...sql.matchAll(MARKER)].flatMap((match): Marker[] => {
    const { comment, key, field, shell, fallback, quote, psql, at } = match.groups ?? {};
    const [start, end] = [match.index, match.index + match[0].length];
    const context = contextAt(start);
    if (comment) return [{ name: comment, start, end, certain: true, fallback: '' }];
    const name = key ?? field ?? shell ?? psql ?? at ?? '';
    // psql leaves strings alone. Runners that replace plain text everywhere use capitals.
    if (context === 'comment' || (psql && context !== 'code' && (quote || name !== name.toUpperCase()))) return [];
    const certain = context === 'code' || (context === 'name' && !psql);
    const quoteValue = quote === "'" ? quoteLiteral : quote ? quoteName : undefined;
    return [{ name, start, end, certain, fallback, quote: quoteValue }];
  });
}

function withoutControl(sql: string): string {
  if (!sql.includes('{{')) return sql;
  const contextAt = contextReader(sql);
  return withoutConditions(sql, (offset) => contextAt(offset) === 'code');
}

/** Fills in the variables that have a value. Lines keep their numbers. */
export function fillTemplate(template: string, values: Record<string, string>): string {
  const sql = withoutControl(template);
  if (Object.keys(values).length === 0) return sql;
  const edits = markersIn(sql).flatMap(({ name, start, end, quote }) => {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    if (value === undefined) return [];
    return [{ start, end, text: (quote?.(value) ?? value).replaceAll('\n', ' ') + blank(sql.slice(start, end)) }];
  });
  return applyEdits(sql, edits);
}

const BEFORE_TABLE = ['table', 'exists', 'on', 'references', 'column', 'into', 'from'];

/** The schema that some scripts spell out, where others put a variable before the same tables. */
function spelledSchema(texts: string[], values: Record<string, string>, name: string): string | undefined {
  const filled = texts.map((text) => fillTemplate(text, { ...values, [name]: 'querydoc_variable' }));
  const { qualifiedTables } = outlineOf(filled);
  const tokens = filled.flatMap((sql) => [...deepWords(sql)]);
  return tokens.find((schema, at) => {
    const table = tokens[at + 2];
    if (tokens[at + 1] !== '.' || !BEFORE_TABLE.includes(tokens[at - 1] ?? '')) return false;
    return qualifiedTables.has(`querydoc_variable.${table}`) && !qualifiedTables.has(`${schema}.${table}`);
  });
}

/** `JOB_QUEUE_SCHEMA` stands for `job_queue` more often than not, which is how the queries then spell it. */
function schemaInName(identifier: string): string | undefined {
  const [, name] = /^(\w+?)_schema(?:_name)?$/.exec(identifier) ?? [];
  return name && !/^(db|pg|postgres\w*|database|default|target|flyway\w*|sql|my)$/.test(name) ? name : undefined;
}

export interface Variables {
  values: Record<string, string>;
  /** The values that name a schema, the main one first. */
  schemas: string[];
}

/** A value for each variable of these scripts: the user's, the script's own, or one that lets it build. */
export function resolveVariables(texts: string[], given: Record<string, string>): Variables {
  const values: Record<string, string> = {};
  for (const [, name = '', quoted, bare] of texts.flatMap((text) => [...text.matchAll(SET)]))
    values[name] ??= quoted ?? bare ?? '';
  Object.assign(values, given);
  const uses = texts.map(withoutControl).flatMap((text) => markersIn(text).map((marker) => ({ ...marker, text })));
  const schemas: string[] = [];
  for (const name of new Set(uses.filter((use) => use.certain || use.name in given).map((use) => use.name))) {
    const own = uses.filter((use) => use.name === name);
    const isSchema = own.some(({ text, end }) => /^"?\./.test(text.slice(end, end + 2)));
    const isAffix = own.some(({ text, start, end }) => /\w/.test(text.charAt(start - 1) + text.charAt(end)));
    const identifier = name.toLowerCase().replace(/\W/g, '_');
    if (!Object.hasOwn(values, name)) {
      const fallback = own.find((use) => use.fallback !== undefined)?.fallback;
      const schema = isSchema
        ? (spelledSchema(texts, values, name) ??
          schemaInName(identifier) ??
          (schemas.length > 0 ? identifier : 'public'))
        : null;
      values[name] = fallback ?? schema ?? (isAffix ? '' : identifier);
    }
    if (isSchema && values[name]) schemas.push(values[name]);
  }
  return { values, schemas };
}
