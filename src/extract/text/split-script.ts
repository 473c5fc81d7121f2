import { lexemeAt } from '../../sql/lex.js';
import { scanStatements } from '../../sql/split.js';
import type { Span } from '../../sql/text-edits.js';
import { bareCode } from '../../sql/tokens.js';

const SEMICOLON_ENDING_LINE = /;[ \t]*(--.*)?$/m;
/** Each costs a new scan of the rest of the script. */
const MAX_RECOVERIES = 50;

/** An unclosed parenthesis or quote makes a statement swallow those after it. */
function runsOn(sql: string): boolean {
  const code = bareCode(sql);
  if (code.split('(').length > code.split(')').length) return true;
  // Past an unclosed quote, the lexer also takes this added line for part of the string.
  const padded = `${sql}\n;`;
  let at = 0;
  while (at < sql.length) at = lexemeAt(padded, at).end;
  return at === padded.length && /['"]$/.test(code);
}

/** The statements of a script. One that runs on is cut at the first semicolon that ends a line. */
export function* splitScript(text: string): Generator<Span & { isCopy: boolean }> {
  let [from, recoveries] = [0, 0];
  scanning: for (;;) {
    for (const { sql, start, end, copyData } of scanStatements(text.slice(from))) {
      const cut = SEMICOLON_ENDING_LINE.exec(sql)?.index;
      const recovers = cut !== undefined && recoveries < MAX_RECOVERIES && runsOn(sql);
      yield { start: from + start, end: from + (recovers ? start + cut : end), isCopy: copyData !== undefined };
      if (!recovers) continue;
      [from, recoveries] = [from + start + cut + 1, recoveries + 1];
      continue scanning;
    }
    return;
  }
}
