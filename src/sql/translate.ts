import { applyEdits, type TextEdit } from './text-edits.js';
import { looseTokens } from './tokens.js';

/** Its default of 32 is less than the nesting of many a model. */
const MAX_PARSER_DEPTH = 96;

const UNIT = /^(year|quarter|month|week|day|hour|minute|second)$/;

/** The transpiler takes the zone in BigQuery's `DATE(moment, zone)` for a format. It reads `DATETIME` right. */
function withZonedDates(sql: string): string {
  const tokens = looseTokens(sql);
  const edits = tokens.flatMap(({ text, end }, at): TextEdit[] => {
    if (text !== 'date' || tokens[at + 1]?.text !== '(') return [];
    let [depth, commas] = [0, 0];
    const close = tokens.slice(at + 1).find((token) => {
      depth += Number(token.text === '(') - Number(token.text === ')');
      commas += Number(depth === 1 && token.text === ',');
      return depth === 0;
    });
    return close && commas === 1
      ? [
          { start: end, end, text: '(DATETIME' },
          { start: close.end, end: close.end, text: ')' },
        ]
      : [];
  });
  return applyEdits(sql, edits);
}

const BEFORE_TRANSLATION = new Map([['bigquery', withZonedDates]]);

/** Mends what the transpiler writes and DuckDB refuses. One hash stands in for another, as both sides get the same. */
function mended(sql: string): string {
  const tokens = looseTokens(sql);
  const edits = tokens.flatMap(({ text, start, end }, at): TextEdit[] => {
    const [next = '', second = '', third = ''] = tokens.slice(at + 1, at + 4).map((token) => token.text);
    const isBare = !/^(date|timestamp\w*|interval)$/.test(tokens[at - 1]?.text ?? '');
    if (/^'\d{4}-\d\d-\d\d/.test(text) && isBare && ['+', '-'].includes(next === ')' ? second : next))
      return [{ start: end, end, text: '::TIMESTAMP' }];
    if (text === 'farm_fingerprint' && next === '(') return [{ start, end, text: 'hash' }];
    if (text === 'extract' && second === 'date' && third === 'from')
      return [{ start, end: tokens[at + 3]?.end ?? end, text: 'date(' }];
    const unit = text === 'interval' && next === '-' && tokens.slice(at).find((token) => UNIT.test(token.text));
    return unit ? [end, unit.start].map((place, i) => ({ start: place, end: place, text: i ? ') ' : ' (' })) : [];
  });
  return applyEdits(sql, edits);
}

/** From a dialect, as the transpiler names it, to DuckDB's. What it can't take comes back as it is, for DuckDB to try. */
export async function translatorFrom(dialect: string): Promise<(sql: string) => string> {
  // It takes a second to load.
  const { transpile, Dialect } = await import('@polyglot-sql/sdk');
  const done = new Map<string, string>();
  const translate = (sql: string): string => {
    try {
      const options = { complexityGuard: { maxParserDepth: MAX_PARSER_DEPTH } };
      const [only, ...more] =
        transpile(BEFORE_TRANSLATION.get(dialect)?.(sql) ?? sql, dialect as never, Dialect.DuckDB, options).sql ?? [];
      return only && more.length === 0 ? mended(only) : sql;
    } catch {
      return sql;
    }
  };
  return (sql) => done.get(sql) ?? (done.set(sql, translate(sql)).get(sql) as string);
}
