import type { Column } from '../../../sql/catalog.js';
import { tryParseExpression } from '../../../sql/parse.js';
import { quoteLiteral, quoteName } from '../../../sql/quote.js';
import { literalText } from '../../../sql/walk.js';
import { hasFewValues, isReference, plainName, type ColumnBrief } from './column-brief.js';
import { chance, FIRST_TRY_ROW, pick } from './dice.js';
import { valuesOf, type Mention } from './mentions.js';
import { isAboutLength, likeExample, regexExamples } from './text-values.js';
import { typeValues } from './type-values.js';
import { spelling } from '../../../sql/spelling.js';

/** The first rows of every table match all that the statements look for, and refer to each other. */
export const IS_MODEL_ROW = `${FIRST_TRY_ROW} <= 3`;
const MAX_SOUGHT = 40;

/** A cast to a domain would fail on a bad value, where its CHECK as a filter only drops the row. */
export function castTo(column: Column, value: string): string {
  const type = column.domainChecks.length > 0 ? quoteName(column.baseType) + (column.isArray ? '[]' : '') : column.type;
  return spelling().cast(value, type);
}

function arrayText(brief: ColumnBrief, items: string[]): string {
  return brief.dialect.arrayText(items.map((item) => JSON.stringify(item)));
}

/** The texts that would make these mentions true, as far as they fit the column's length. */
export function soughtValues(brief: ColumnBrief, mentions: Mention[]): string[] {
  const { column, seed } = brief;
  const about = mentions.filter((mention) => !isAboutLength(mention));
  const contained = valuesOf(about, 'contains');
  const items = contained.filter((value) => !value.startsWith('{'));
  const values = [
    ...valuesOf(about, 'equals'),
    ...(column.isArray ? contained.filter((value) => value.startsWith('{')) : contained),
    ...(column.isArray && items.length > 0 ? [arrayText(brief, items)] : []),
    ...valuesOf(about, 'like').map((pattern) => likeExample(pattern)),
    ...valuesOf(about, 'regex').flatMap((pattern) => regexExamples(pattern, 2, seed)),
  ];
  return [...new Set(values)]
    .filter((value) => column.isArray || value.length <= (column.maxLength ?? Infinity))
    .slice(0, MAX_SOUGHT);
}

function arrayValues(brief: ColumnBrief): string[] {
  const [first = [], second = []] = ['first', 'second'].map((part) =>
    typeValues({
      ...brief,
      draw: (label, count) => brief.draw(`${part} ${label}`, count),
    }),
  );
  const length = brief.draw('length', 10);
  const cast = (value: string): string => castTo(brief.column, value);
  const empty = cast(quoteLiteral(arrayText(brief, [])));
  const mixed = first.map(
    (one, i) =>
      `CASE WHEN ${length} < 1 THEN ${empty} WHEN ${length} < 5 THEN ${cast(`ARRAY[${one}]`)} ELSE ${cast(`ARRAY[${one}, ${second[i]}]`)} END`,
  );
  return [...mixed, `ARRAY[${first[0]}]`, empty];
}

/** Ways to fill a column, best first, each with its cast. `allowed` are values that its CHECKs name. */
export function candidateValues(brief: ColumnBrief, allowed: string[]): string[] {
  const { column, draw, uniqueIndex } = brief;
  const usual = (column.isArray ? arrayValues(brief) : typeValues(brief)).map((value) => castTo(column, value));
  const byDefault =
    column.default && hasFewValues(column) && literalText(tryParseExpression(column.default) ?? undefined);
  const named = allowed.length > 0 ? allowed : byDefault && !uniqueIndex ? [byDefault] : [];
  if (named.length === 0) return usual;
  const listed = castTo(column, pick(named, uniqueIndex ?? draw('listed', named.length)));
  const mixed = `CASE WHEN ${chance(draw, 'is listed', 0.5)} THEN ${listed} ELSE ${usual[0]} END`;
  return uniqueIndex ? [...usual, listed] : [mixed, ...(named.length > 1 ? [listed, ...usual] : [...usual, listed])];
}

/** A key takes each sought value once, in its first rows. A row that would have had it takes the value it displaced. */
function withSoughtKeys({ column, rows }: ColumnBrief, value: string, sought: string[]): string {
  const isNumbered = /^int\d+$/.test(column.baseType);
  const displaced = sought.map((_, i) => String(i + 1)).filter((number) => !sought.includes(number));
  const moved = isNumbered ? sought.filter((one) => Number(one) > sought.length && Number(one) <= rows) : [];
  const cases = [...sought.map((one, i) => [i + 1, one]), ...moved.map((one, i) => [Number(one), displaced[i]])];
  const arms = cases.map(([row, one]) => `WHEN ${row} THEN ${castTo(column, quoteLiteral(String(one)))}`);
  return `CASE ${FIRST_TRY_ROW} ${arms.join(' ')} ELSE ${value} END`;
}

/** Mixes in the values that statements look for, as often as such a value might really occur. */
export function withSought(brief: ColumnBrief, value: string, sought: string[]): string {
  const { column, draw, rows, uniqueIndex } = brief;
  if (sought.length === 0) return value;
  if (uniqueIndex) return withSoughtKeys(brief, value, sought);
  const isRare = isReference(column) || /email|token|slug|username|hash/.test(plainName(column));
  const each = rows <= 500 ? (isRare ? 0.05 : 0.25) : isRare ? 0.0003 : hasFewValues(column) ? 0.15 : 0.03;
  const [first, any] = [`(${FIRST_TRY_ROW} - 1)`, draw('sought', sought.length)].map((index) =>
    castTo(column, pick(sought, index)),
  );
  return `CASE WHEN ${IS_MODEL_ROW} THEN ${first} WHEN ${chance(draw, 'is sought', Math.min(0.7, each * sought.length))} THEN ${any} ELSE ${value} END`;
}

/** SQL that is true where a column that may be NULL is left so. `isTied` when a CHECK links it to other columns. */
export function isLeftNull(brief: ColumnBrief, isTied: boolean): string {
  const isRarelySet = /(deleted|archived|revoked|cancell?ed|removed|banned)_(at|on|by)$/.test(plainName(brief.column));
  const share = isTied ? 0.5 : isRarelySet ? 0.85 : 0.1;
  const wantsNull = brief.aims.some(({ kind }) => kind === 'null') && !brief.aims.some(({ kind }) => kind !== 'null');
  const drawn = chance(brief.draw, 'null', share);
  return wantsNull ? `(${IS_MODEL_ROW} OR ${drawn})` : `(NOT ${IS_MODEL_ROW} AND ${drawn})`;
}
