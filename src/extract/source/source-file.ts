import type { Parser } from 'web-tree-sitter';
import { contentHash } from '../../sql/fingerprint.js';
import { opensAsDdl } from '../../sql/phrases.js';
import type { Span } from '../../sql/text-edits.js';
import { StatementBuilder } from '../build-statement.js';
import { tooLarge } from '../limits.js';
import type { Extractor, SourceFile } from '../extractor.js';
import type { Extraction } from '../statement.js';

import { sliceParts, textOf, type Part } from '../text/parts.js';
import { splitScript } from '../text/split-script.js';
import { bareCode } from '../../sql/tokens.js';
import { findSqlStrings, type SqlString } from './find-strings.js';
import type { Language } from './language.js';
import { beginsStatement, fragmentReason } from './looks-like-sql.js';
import { parserFor } from './parser.js';
import { dialectReader } from './source-dialect.js';
import { spliceLiteral } from './splice-literal.js';

const CLAUSE_DETAIL = 'It is a piece of a statement that is put together elsewhere.';
const VARIABLE = /(?<![\w.)])[a-z_]\w*((\??\.|->)\w+)*/gi;
const NO_VARIABLE = /^(nil|null|None|undefined|true|false|len|is|not|and|or|in|length|isset|empty|let|Some)$/i;

/** For each statement of a string, its text under each branch. Branches that begin apart are statements apart. */
function statementsOf({ value }: SqlString): Part[][][] {
  const byStart = new Map<number, Map<string, Part[]>>();
  for (const { parts } of value.texts) {
    const text = textOf(parts);
    for (const { start, end } of beginsStatement(text) ? splitScript(text) : []) {
      const piece = sliceParts(parts, start, end);
      const first = piece.find(({ kind }) => kind === 'text')?.start;
      if (first === undefined || !beginsStatement(textOf(piece))) continue;
      byStart.set(first, (byStart.get(first) ?? new Map<string, Part[]>()).set(textOf(piece), piece));
    }
  }
  return [...byStart.values()].map((texts) =>
    [...texts].sort(([a], [b]) => b.length - a.length).map(([, parts]) => parts),
  );
}

/** The stretch of the building code that holds the statement. Constants from elsewhere are left out. */
function spanOf(texts: Part[][], built: Span): Span {
  const own = texts.flat().filter(({ start, end }) => start >= built.start && end <= built.end);
  if (own.length === 0) return built;
  return { start: Math.min(...own.map(({ start }) => start)), end: Math.max(...own.map(({ end }) => end)) };
}

/** Two conditions on one variable may exclude each other, so a mix of their branches may never occur. */
function hasLinkedBranches({ value }: SqlString): boolean {
  const conditions = new Set(value.texts.flatMap(({ choices }) => Object.keys(choices)));
  const variables = [...conditions].flatMap((code) => [...new Set(code.replace(/(["']).*?\1/g, '').match(VARIABLE))]);
  const named = variables.filter((name) => !NO_VARIABLE.test(name));
  return new Set(named).size < named.length;
}

/** Whether the edited file reads as before, but for the statement at `index`, which is now `sql`. */
function readsBack(before: Extraction, after: Extraction, index: number, sql: string): boolean {
  // Named parameters are numbered anew when their order changes.
  const hash = (text: string): string => contentHash(text.replace(/\$\d+/g, '$$1'));
  const [expected, found] = [before, after].map(({ statements }) => statements.map((one) => hash(one.sql)));
  return expected?.with(index, hash(sql)).join() === found?.join() && before.skipped.length === after.skipped.length;
}

function extract(file: SourceFile, language: Language, parser: Parser): Extraction {
  const strings = findSqlStrings(file.text, language, parser);
  const [builder, dialectOf] = [new StatementBuilder(file), dialectReader(file, strings)];
  // Backticks all over a PostgreSQL file are no slip: the program replaces them.
  const rewritesQuotes =
    strings.filter(({ value }) => bareCode(textOf(value.texts[0]?.parts ?? [])).includes('`')).length > 1;
  const seen = new Set<string>();
  for (const string of strings) {
    const { value, isClause, isRun } = string;
    if (isClause)
      builder.skip({ span: value.span, texts: value.texts.map(({ parts }) => parts) }, 'dynamic_sql', CLAUSE_DETAIL);
    for (const [nth, texts] of isClause ? [] : statementsOf(string).entries()) {
      const [parts = []] = texts;
      const [text, span] = [textOf(parts), spanOf(texts, value.span)];
      const key = `${span.start} ${texts.map(textOf).join()}`;
      if (seen.has(key)) continue;
      seen.add(key);
      const index = builder.extraction.statements.length;
      builder.add({
        name: value.owner || string.functionName || null,
        span,
        leadStart: nth === 0 ? string.leadStart : span.start,
        texts,
        call: string.call,
        ...dialectOf(string),
        // An application's DDL runs from a state of the schema that is not known.
        doubtful:
          opensAsDdl(text) || (rewritesQuotes && text.includes('`')) || (texts.length > 1 && hasLinkedBranches(string)),
        partial: value.pruned ? 'It has too many branches to try them all.' : undefined,
        // A builder's `Select` takes a subquery in brackets, and runs nothing.
        fragment: isRun && !text.startsWith('(') ? undefined : fragmentReason,
        splice(restored, sql) {
          const edited = spliceLiteral(file.text, parts, restored);
          if (!edited || addsSyntaxError(parser, file.text, edited)) return null;
          return readsBack(builder.extraction, extract({ ...file, text: edited }, language, parser), index, sql)
            ? edited
            : null;
        },
      });
    }
  }
  return builder.extraction;
}

function addsSyntaxError(parser: Parser, ...versions: [string, string]): boolean {
  const [had, has] = versions.map((text) => {
    const tree = parser.parse(text);
    const broken = tree?.rootNode.hasError;
    tree?.delete();
    return broken;
  });
  return has === true && !had;
}

/** The extractor for SQL in the strings of one language. */
export function sourceExtractor(language: Language): Extractor {
  return async (file) => {
    const parser = await parserFor(language);
    try {
      return extract(file, language, parser);
    } catch (error) {
      if (error instanceof RangeError) return tooLarge(file.path, error.message);
      throw error;
    }
  };
}
