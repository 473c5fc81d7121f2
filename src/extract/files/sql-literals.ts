import { lineFinder } from '../../sql/lines.js';
import { extractorFor } from './extractors.js';
import { asWritten } from '../text/parts.js';
import { findSqlStrings } from '../source/find-strings.js';
import { parserFor } from '../source/parser.js';

export interface SqlLiteral {
  /** All of its statements, with placeholders as written. */
  sql: string;
  /** Where `sql` begins. */
  line: number;
  endLine: number;
  /** The function or constant that holds it. */
  name: string | null;
  /** False when a piece that is known only at run time was left in as `${code}`. */
  complete: boolean;
}

/** A source file's SQL strings in order. Of one with branches, the first branch is given. */
export async function sqlLiterals(path: string, text: string): Promise<SqlLiteral[]> {
  const language = await extractorFor(path)?.language?.();
  if (!language) return [];
  const lineOf = lineFinder(text);
  const strings = findSqlStrings(text, language, await parserFor(language));
  return strings
    .filter(({ isClause }) => !isClause)
    .map(({ value, functionName }) => {
      const parts = value.texts[0]?.parts ?? [];
      const start = Math.max(value.span.start, Math.min(parts[0]?.start ?? 0, value.span.end));
      return {
        sql: asWritten(parts),
        line: lineOf(start),
        endLine: lineOf(value.span.end - 1),
        name: functionName || value.owner || null,
        complete: parts.every(({ kind }) => kind === 'text'),
      };
    });
}
