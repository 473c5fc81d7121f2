import type { Span } from '../../text-edits.js';

export interface SparkToken extends Span {
  /** In lower case. A name in backticks is without them. */
  text: string;
  kind: 'word' | 'name' | 'other';
}

/** As in Spark's own lexer, a backslash escapes in a string that is not raw, and carries a comment over a line's end. */
const PIECE =
  /(?<skip>\s+|--(?:\\\n|[^\r\n])*)|r'[^']*'|r"[^"]*"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?<name>(?:[^`]|``)*)`|(?<word>\w+)|./isy;
const READ_STARTS = ['select', 'with', 'values', 'table', 'from', '('];
/** Writes, and what runs a script or a Java method on the cluster. */
const NO_READ = ['insert', 'merge', 'update', 'delete', 'reflect', 'try_reflect', 'java_method'];

function endOfComment(sql: string, start: number): number {
  for (let [at, depth] = [start, 0]; at < sql.length; at++) {
    const step = sql.startsWith('/*', at) && sql[at + 2] !== '+' ? 1 : sql.startsWith('*/', at) ? -1 : 0;
    if (step !== 0 && (at++, (depth += step) === 0)) return at + 1;
  }
  return sql.length;
}

export function sparkTokens(sql: string): SparkToken[] {
  const tokens: SparkToken[] = [];
  for (let start = 0; start < sql.length;) {
    // A hint is read as SQL.
    if (sql.startsWith('/*', start) && sql[start + 2] !== '+') {
      start = endOfComment(sql, start);
      continue;
    }
    PIECE.lastIndex = start;
    const { 0: whole, groups: { skip, name, word } = {} } = PIECE.exec(sql) as RegExpExecArray;
    const kind = word ? 'word' : name === undefined ? 'other' : 'name';
    if (!skip)
      tokens.push({
        start,
        end: start + whole.length,
        text: (name?.replaceAll('``', '`') ?? whole).toLowerCase(),
        kind,
      });
    start += whole.length;
  }
  return tokens;
}

/** Why a statement may do more than read. Null for one plain query. */
export function whyNoRead(sql: string): string | null {
  const tokens = sparkTokens(sql);
  if (!READ_STARTS.includes(tokens[0]?.text ?? '')) return 'it is not a query';
  // The server fills these in before it reads the statement.
  if (sql.includes('${')) return 'it has a ${variable}';
  const risky = tokens.find(({ text, kind }, at) => {
    const next = tokens[at + 1]?.text ?? '';
    if (kind === 'name') return next === '(' && NO_READ.includes(text);
    if (text === 'identifier') return next === '(';
    return text === ';' || NO_READ.includes(text) || (text === 'using' && /^r?['"]/.test(next));
  });
  return risky ? `it has ${risky.text.toUpperCase()}` : null;
}
