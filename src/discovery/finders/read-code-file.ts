import { posix } from 'node:path';
import { lineFinder } from '../../sql/lines.js';
import { mentions, opensWith } from '../../sql/phrases.js';
import { numberPlaceholders } from '../../sql/placeholders.js';
import { scanStatements } from '../../sql/split.js';
import type { SqlLiteral } from '../../extract/files/sql-literals.js';
import { endsInComment } from '../../sql/tokens.js';
import { openingOf, wordsOf } from '../../sql/words.js';
import type { SchemaGap, Script } from '../project/schema-project.js';
import { withoutCommentLines } from '../scripts/settings.js';
import { queryOf, whenPossible } from '../scripts/transaction-rules.js';
import type { Framework } from './code-frameworks.js';

const heading = (names: string): string =>
  String.raw`(?:\b(?:def|function|func|fn|async|void|const|let|var)\s+(?:self\.)?|\b(?:exports|dir|direction)\.|^[ \t]*(?=\w+\s*(?::|\(.*\{$)))(?:${names})\b`;
/** Where the code of each direction begins, in any of the languages. */
const DIRECTION = new RegExp(
  `(?<down>${heading('[dD]own(?:grade|[A-Z_\\d]\\w*(?=\\())?|Rollback|backwards?')}|\\breverse_sql\\b)|${heading('[uU]p(?:grade|[A-Z_\\d]\\w*(?=\\())?|change|Migrate|forwards?')}|\\bRunSQL\\(`,
  'gm',
);
/** Calls that change a schema with no SQL in sight. */
const SCHEMA_CALL =
  /\b(?:create|alter|drop|rename|add|remove|change)_?(?:table|column|model|field|index|constraint|reference|enum|type|foreign_?key|view)s?\w*\s*[(:"']|\b(?:create|alter) table\(|\.schema\s*\.\s*(?!raw|has)\w|\bSchema::|\bAutoMigrate\(/i;
const SQL_SIGN = /\b(create|alter|drop|insert|update|delete|refresh|reindex|truncate|lock|grant|revoke)\s/i;
const FUNCTION_START = /^[ \t]*(func\b|(export |async )*function\b|def |(pub )?fn |\{$)/m;
const NO_TRANSACTION = /transaction\s*[:=]\s*false|NoTx|noTransaction\(|suppressTransaction:\s*true/;
/** Code that ends the transaction which its framework opened. */
const COMMITS = /["'`]\s*(commit|end);?\s*["'`]|commit_?(db_)?transaction\b|\.commit\(\)|["']AUTOCOMMIT["']/i;

/** The framework that runs a file, with the text of its settings. */
export interface Runner {
  framework: Framework;
  settings: string;
}

export interface CodeFile {
  scripts: Script[];
  /** Set when its code may define something that its scripts don't. */
  gap: SchemaGap | null;
  /** Whether its scripts are all that it does. */
  isAllSql: boolean;
}

/** The text with its down parts emptied. */
function upPart(text: string): string {
  const marks = [...text.matchAll(DIRECTION)];
  const parts = marks.map((mark, at) => {
    const part = text.slice(mark.index, marks[at + 1]?.index);
    return mark.groups?.down ? part.replace(/[^\n]+/g, '') : part;
  });
  return text.slice(0, marks[0]?.index) + parts.join('');
}

/** Reads, and writes with parameters, serve the code around them and build nothing. */
function standsAlone({ sql, complete }: SqlLiteral): boolean {
  return (
    complete &&
    [...scanStatements(sql)].every((piece) => {
      const opening = openingOf(piece.sql);
      if (opensWith(opening, 'create|alter|drop|do|comment')) return true;
      return (
        !(opening[0] === 'select' && opening.includes('from')) && numberPlaceholders(piece.sql).paramNames.length === 0
      );
    })
  );
}

function definesName(sql: string): boolean {
  const creates = [0, 1, 2, 3].map((between) => `create ${'<name> '.repeat(between)}table|view|function|type`);
  return mentions(sql, ...creates) || (mentions(sql, 'alter table') && mentions(sql, 'add|rename'));
}

/** One script from several literals, each kept on its own line of the file. */
function joined(literals: SqlLiteral[]): string {
  const first = literals[0]?.line ?? 1;
  return literals.reduce((sql, literal) => {
    const missing = literal.line - first - (sql.split('\n').length - 1);
    const separator = sql === '' ? '' : `${'\n'.repeat(Math.max(missing, endsInComment(sql) ? 1 : 0))};`;
    return sql + separator + literal.sql;
  }, '');
}

/** In a file that lists every migration, each function or list entry is one. */
function bySteps(literals: SqlLiteral[], lines: string[]): SqlLiteral[][] {
  const steps: SqlLiteral[][] = [];
  for (const literal of literals) {
    const previous = steps.at(-1)?.at(-1);
    const between = lines.slice(previous?.endLine, literal.line).join('\n');
    if (previous && !FUNCTION_START.test(between) && /\w\(/.test(between)) steps.at(-1)?.push(literal);
    else steps.push([literal]);
  }
  return steps;
}

/** Whether a line of Python stands under Alembic's `autocommit_block()`. */
function isInAutocommitBlock(lines: string[], line: number): boolean {
  const indentOf = (text: string): number => text.search(/\S/);
  const opening = lines.slice(0, line).findLastIndex((text) => /^\s*with\b.*autocommit_block\(/.test(text));
  const indent = indentOf(lines[opening] ?? '');
  return opening >= 0 && lines.slice(opening + 1, line).every((text) => text.trim() === '' || indentOf(text) > indent);
}

function howRun(
  { file, text, literals }: { file: string; text: string; literals: SqlLiteral[] },
  runner?: Runner,
): Pick<Script, 'transaction' | 'queries' | 'recordedAs'> {
  const code = withoutCommentLines(text);
  if (!runner) return { transaction: NO_TRANSACTION.test(code) ? 'statement' : whenPossible(joined(literals)) };
  const recordedAs = runner.framework.recordedAs({ file, text });
  if (COMMITS.test(withoutCommentLines(upPart(text)))) return { transaction: 'statement', recordedAs };
  // The lines of a string may be indented in any way.
  const lines = code
    .split('\n')
    .map((one, at) => (literals.some(({ line, endLine }) => at >= line && at < endLine) ? '' : one));
  return {
    recordedAs,
    transaction: runner.framework.transaction(code, runner.settings),
    queries: literals.map(({ sql, line }) => ({ ...queryOf(sql), outside: isInAutocommitBlock(lines, line) })),
  };
}

/** The SQL literals of a migration written as code. With no `id`, the file holds a whole list of migrations. */
export async function readCodeFile(file: string, text: string, id: string | null, runner?: Runner): Promise<CodeFile> {
  const up = upPart(text);
  const upLines = up.split('\n');
  const all = SQL_SIGN.test(up)
    ? await (await import('../../extract/files/sql-literals.js')).sqlLiterals(file, text)
    : [];
  const isUp = ({ line, endLine }: SqlLiteral): boolean => upLines.slice(line - 1, endLine).some((one) => one !== '');
  const [ups, downs] = [all.filter(isUp), all.filter((literal) => !isUp(literal))];
  const runnable = ups.filter(standsAlone);
  const steps = id === null ? bySteps(runnable, upLines) : runnable.length > 0 ? [runnable] : [];
  const hasDown = id !== null && downs.length > 0 && downs.every(standsAlone) && !SCHEMA_CALL.test(text);
  const scripts = steps.map((literals, at): Script => {
    const sql = joined(literals);
    return {
      file,
      id: id ?? `${posix.basename(file)}#${at + 1}`,
      kind: 'migration',
      sql,
      line: literals[0]?.line ?? 1,
      ...howRun({ file, text, literals }, runner),
      down: hasDown ? { file, sql: '\n'.repeat((downs[0]?.line ?? 1) - 1) + joined(downs) } : null,
    };
  });

  const dynamic = ups.filter(({ sql, complete }) => !complete && definesName(sql));
  const call = SCHEMA_CALL.exec(up.replace(/^[ \t]*(\/\/|#|--).*/gm, ''));
  const callLine = call && lineFinder(up)(up.indexOf(call[0]));
  const isInSql = ups.some(({ line, endLine }) => callLine !== null && callLine > line && callLine < endLine);
  const line = isInSql ? dynamic[0]?.line : (callLine ?? dynamic[0]?.line);
  const unseen = call && !isInSql ? up : dynamic.map(({ sql }) => sql).join('\n');
  const reason = 'this migration is written as code, which is never run';
  const gap = line === undefined ? null : { file, line, objects: [], mayDefine: wordsOf(unseen), reason };
  return { scripts, gap, isAllSql: !gap && runnable.length > 0 && runnable.length === ups.length };
}
