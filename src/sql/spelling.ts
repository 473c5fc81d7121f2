import { quoteLiteral } from './quote.js';
import { ownSyntax, type Spelling } from './syntax.js';

const DEFAULT_SPELLING: Spelling = {
  cast: (value, type) => `CAST(${value} AS ${type})`,
  series: (from, to, alias, column) => `generate_series(${from}, ${to}) AS ${alias} (${column})`,
  named: (select, alias, names) => `(${select}\n) AS ${alias} (${names})`,
  unmerged: 'OFFSET 0',
  pick: (texts, place) => `(ARRAY[${texts.map(quoteLiteral).join(', ')}])[1 + ${place}]`,
  hexDigits: (number) => `md5(CAST(${number} AS text))`,
  now: 'now()',
  shiftMoment: (moment, sign, span) => `${moment} ${sign} interval '${span}'`,
  secondsAfter: (start, seconds) => `(TIMESTAMP '${start}' + ${seconds} * INTERVAL '1 second')`,
  rowText: (values) =>
    `ROW(${values.map((one) => (typeof one === 'string' ? one : `${one.alias}.*`)).join(', ')})::text`,
  integerOrError: (text) => `CAST(${text} AS integer)`,
  defaultValue: () => 'DEFAULT',
  insertTogether: ([last = '', ...rest]) => [
    `WITH ${rest.map((sql, i) => `step_${i + 1} AS (${sql})`).join(',\n')}\n${last}`,
  ],
};

export function spelling(): Spelling {
  return ownSyntax()?.spelling ?? DEFAULT_SPELLING;
}
