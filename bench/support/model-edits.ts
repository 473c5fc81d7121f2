import { looseTokens, type LooseToken } from '../../src/sql/tokens.js';

const CLAUSE_ENDS =
  /^(where|group|having|qualify|window|order|limit|union|except|intersect|left|right|inner|full|cross|join|;)$/;

/** The tokens of each clause that starts with `keyword`, at its own depth. */
function clauses(sql: string, keyword: string): { start: number; end: number; top: LooseToken[] }[] {
  const tokens = looseTokens(sql);
  return tokens.flatMap((token, at) => {
    if (token.text !== keyword || tokens[at - 1]?.text === 'distinct') return [];
    const top = [];
    let [depth, next] = [0, at + 1];
    for (; next < tokens.length; next++) {
      const { text } = tokens[next]!;
      if (
        depth === 0 &&
        (text === ')' ||
          text === ',' ||
          (CLAUSE_ENDS.test(text) && !/^(left|right)\($/.test(text + tokens[next + 1]?.text)))
      )
        break;
      if (depth === 0) top.push(tokens[next]!);
      depth += '(['.includes(text) ? 1 : ')]'.includes(text) ? -1 : 0;
    }
    return [{ start: token.end, end: tokens[next - 1]!.end, top }];
  });
}

const put = (sql: string, start: number, end: number, text: string) =>
  `${sql.slice(0, start)} ${text} ${sql.slice(end)}`;
const joinsOf = (sql: string, hasAnd: boolean) =>
  clauses(sql, 'on').filter(
    ({ top }) =>
      top.some(({ text }) => text === 'and') === hasAnd && !top.some(({ text }) => /^(between|true)$/.test(text)),
  );

/** Each gives a model's SQL with one edit, or nothing when it has no place for one. */
export const FAULTS: Record<string, (sql: string) => string | undefined> = {
  'fan-out': (sql) => joinsOf(sql, false).map(({ start, end }) => put(sql, start, end, 'true'))[0],
  'lost join key': (sql) =>
    joinsOf(sql, true).map(({ end, top }) => put(sql, top.findLast(({ text }) => text === 'and')!.start, end, ''))[0],
  'dropped filter': (sql) =>
    clauses(sql, 'where')
      .filter(({ top }) => !/^(1=1|true|false)$/.test(top.map(({ text }) => text).join('')))
      .map(({ start, end }) => put(sql, start, end, 'true'))[0],
  'lost de-duplication': (sql) => {
    const tokens = looseTokens(sql);
    const distinct = tokens.find(
      ({ text }, at) => text === 'distinct' && tokens[at - 1]?.text === 'select' && tokens[at + 1]?.text !== 'on',
    );
    return (
      clauses(sql, 'qualify').map(({ start, end }) => put(sql, start - 'qualify'.length, end, ''))[0] ??
      (distinct && put(sql, distinct.start, distinct.end, ''))
    );
  },
};

export const REFACTORS: typeof FAULTS = {
  'moved into a CTE': (sql) => `WITH moved AS (${sql}\n) SELECT * FROM moved`,
  'join sides swapped': (sql) =>
    joinsOf(sql, false)
      .filter(({ top }) => /^\w+\.\w+=\w+\.\w+$/.test(top.map(({ text }) => text).join('')))
      .map(({ start, end, top }) =>
        put(sql, start, end, sql.slice(top[0]!.start, end).split('=').reverse().join(' = ')),
      )[0],
  'filter negated twice': (sql) =>
    clauses(sql, 'where').map(({ start, end }) => put(sql, start, end, `NOT (NOT (${sql.slice(start, end)}))`))[0],
};
