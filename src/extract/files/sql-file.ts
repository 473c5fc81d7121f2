import { DEFAULT_DIALECT, type DialectName } from '../../sql/dialect.js';
import { opensAsDdl, opensWith } from '../../sql/phrases.js';
import type { Span } from '../../sql/text-edits.js';
import { endsInComment } from '../../sql/tokens.js';
import { openingOf } from '../../sql/words.js';
import { StatementBuilder } from '../build-statement.js';
import { dialectInName, dialectInSyntax, SIGNS } from '../../sql/dialects/recognise.js';
import { tooLarge } from '../limits.js';
import type { Extractor, SourceFile } from '../extractor.js';
import { MAX_STATEMENTS_PER_FILE } from '../limits.js';

import { textPart } from '../text/parts.js';
import type { Prepared } from '../text/prepare-sql.js';
import { splitScript } from '../text/split-script.js';

interface Found extends Span {
  name: string | null;
  sql: string;
  /** Where its name or its first token is. */
  leadStart: number;
}

/** The comments that name a query, each with the name as its one group. */
const NAME_STYLES = [
  // sqlc (`:one`), goyesql, and aiosql (`(id)^`)
  String.raw`(?:--|/\*)[ \t]*name[ \t]*:[ \t]*([\p{L}\w.-]+)(?:\(.*\))?[?^$!<*#]*(?:[ \t]+:.*)?[ \t]*(?:\*/)?$`,
  // HugSQL and PugSQL
  String.raw`--[ \t]*:name-?[ \t]+([\p{L}\w.-]+)`,
  // PgTyped
  String.raw`/\*[^/]{0,2000}?@name\s+(\w+)`,
  // Cornucopia
  String.raw`--! (\w+)[ \t]*(?:[(:].*)?$`,
  String.raw`-- ([a-z]\w*_\w+) --$`,
];
const NAME = new RegExp(String.raw`^[ \t]*(?:${NAME_STYLES.join('|')})`, 'gimu');
const SQLC_NAME = /^-- name: \w+ :\w+/m;
const HEADER_DIALECT = /^\s*--\s*(?:sqlfluff:)?(?:dialect|engine)\s*[:=]\s*(\w+)/im;
const JINJA = /\{%-?\s*\w+.*?%\}|\{\{-?\s*(ref|source|config|if|range)\b/s;
const CLAUSES = ['where|and|or|join|limit|case', 'order|group by', 'left|inner join'];

/** A name ends the statement before it, since named queries often have no semicolon. */
function findStatements(text: string): Found[] {
  const names = [...text.matchAll(NAME)].map((match) => ({
    index: match.index,
    name: match.slice(1).find(Boolean) ?? null,
  }));
  const marks = [{ index: 0, name: null }, ...names];
  return marks.flatMap(({ index, name }, i) => {
    const pieces = [...splitScript(text.slice(index, marks[i + 1]?.index))].filter(({ isCopy }) => !isCopy);
    return pieces.map((piece, nth) => {
      const [start, end] = [index + piece.start, index + piece.end];
      return { name, start, end, sql: text.slice(start, end), leadStart: name && nth === 0 ? index : start };
    });
  });
}

function declaredDialect({ path, text, dialect }: SourceFile): DialectName | null {
  return dialectInName(HEADER_DIALECT.exec(text.slice(0, 500))?.[1] ?? '') ?? dialectInName(path) ?? dialect ?? null;
}

/** The dialect that at least half of the statements show, when none shows PostgreSQL. */
function sharedDialect(shown: (DialectName | null)[]): DialectName | null {
  const foreign = shown.filter(Boolean);
  if (shown.includes(DEFAULT_DIALECT)) return null;
  return foreign.length * 2 >= shown.length
    ? (foreign.find((one) => one && !SIGNS[one].hasWeakSyntax) ?? foreign[0] ?? null)
    : null;
}

function fragment({ sql, tree }: Prepared): string | null {
  return !tree && opensWith(openingOf(sql, 2), ...CLAUSES) ? 'It is a clause, not a whole statement.' : null;
}

/** Plain scripts and files of named queries. */
export const extractSqlFile: Extractor = async (file) => {
  const { path, text } = file;
  const all = findStatements(text);
  if (all.length > MAX_STATEMENTS_PER_FILE)
    return tooLarge(path, `It has ${all.length} statements, and the limit is ${MAX_STATEMENTS_PER_FILE}.`);
  // sqlc reads the DDL above its queries as schema.
  const isSqlc = SQLC_NAME.test(text);
  const found = all.filter(({ name, sql }) => !(isSqlc && name === null && opensAsDdl(sql)));
  const declared = declaredDialect(file);
  const shown = found.map(({ sql }) => (declared ? null : dialectInSyntax(sql)));
  const shared = sharedDialect(shown);
  const partial = JINJA.test(text) ? 'It is a template with control flow.' : undefined;

  const builder = new StatementBuilder(file);
  for (const [i, { name, start, end, sql, leadStart }] of found.entries()) {
    const mayBeIncluded = found.length === 1 || name !== null;
    builder.add({
      name,
      span: { start, end },
      leadStart,
      texts: [[textPart(sql, start)]],
      dialect: declared ?? shared ?? shown[i] ?? DEFAULT_DIALECT,
      bySyntaxAlone: !declared,
      partial,
      fragment: mayBeIncluded ? fragment : undefined,
      // A comment at the end would swallow the semicolon.
      splice: (edited) => text.slice(0, start) + edited + (endsInComment(edited) ? '\n' : '') + text.slice(end),
    });
  }
  return builder.extraction;
};
