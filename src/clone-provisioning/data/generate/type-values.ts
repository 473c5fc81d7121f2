import { plainName, valueIndex, type ColumnBrief, type Recipes } from './column-brief.js';
import { chance, pick, ROW } from './dice.js';
import { numberValues } from './number-values.js';
import { textValues, WORDS } from './text-values.js';
import { momentValues } from './time-values.js';
import { spelling } from '../../../sql/spelling.js';

const byIndex =
  (...makers: ((index: string, brief: ColumnBrief) => string)[]): Recipes =>
  (brief) =>
    makers.map((make) => make(valueIndex(brief), brief));

const hex = (index: string): string => spelling().hexDigits(index);
const address = (index: string): string => `('10.0.' || (${index} >> 8) % 256 || '.' || ${index} % 256)`;

const booleanValues: Recipes = ({ column, draw, uniqueIndex }) => {
  const share = /deleted|archived|removed|banned|hidden|disabled|locked|admin/.test(plainName(column)) ? 0.1 : 0.6;
  return [`(${uniqueIndex ? `${uniqueIndex} % 2 = 0` : chance(draw, 'value', share)})`, 'true', 'false'];
};

/** Short ranges, so that few overlap. */
const rangeValues: Recipes = (brief) => {
  const type = brief.column.baseType;
  const index = brief.uniqueIndex ?? brief.draw('value', brief.rows * 4);
  const bound = (offset: number): string => {
    if (/^(int|num)/.test(type)) return `(${index} * 10 + ${offset * 8})`;
    return `(TIMESTAMP '2021-01-01' + (${index} + ${offset}) * INTERVAL '${type.startsWith('date') ? '1 day' : '2 hours'}')`;
  };
  const [open, close] = type.includes('multi') ? ['{[', ')}'] : ['[', ')'];
  return [`('${open}' || ${bound(0)} || ',' || ${bound(1)} || '${close}')`];
};

function vector(index: string, { column }: ColumnBrief): string {
  const size = column.maxLength ?? 3;
  const first = [7, 11, 13].slice(0, size).map((prime) => `(1 + ${index} % ${prime})`);
  return `('[' || ${first.join(" || ',' || ")} || repeat(',0', ${size - first.length}) || ']')`;
}

const RECIPES: [RegExp, Recipes][] = [
  [/^(int\d+|oid|numeric|float[48])$/, numberValues],
  [/^money$/, (brief) => numberValues(brief).map((value) => `CAST(${value} AS numeric)`)],
  [/^(text|varchar|bpchar|citext|name)$/, textValues],
  [/^(date|timestamp|timestamptz)$/, momentValues],
  [/^bool$/, booleanValues],
  [/^uuid$/, byIndex(hex)],
  [
    /^time(tz)?$/,
    ({ draw, uniqueIndex }) => [`(TIME '00:00' + ${uniqueIndex ?? draw('value', 1440)} * INTERVAL '1 minute')`],
  ],
  [/^interval$/, byIndex((index) => `(${index} * INTERVAL '1 minute')`)],
  [
    /^jsonb?$/,
    byIndex(
      (index) => `('{"id": ' || ${index} || ', "name": "' || ${pick(WORDS, index)} || '"}')`,
      (index) => `('[' || ${index} || ']')`,
      () => `'{}'`,
      () => `'[]'`,
    ),
  ],
  [
    /^bytea$/,
    byIndex(
      hex,
      (index) => `substr(${hex(index)}, 1, 16)`,
      (index) => `substr(${hex(index)}, 1, 20)`,
    ),
  ],
  [/^(inet|cidr)$/, byIndex(address)],
  [/^macaddr8?$/, byIndex((index) => `substr(${hex(index)}, 1, 12)`)],
  [/^(int4|int8|num|date|ts|tstz)(multi)?range$/, rangeValues],
  [/^tsvector$/, byIndex((index) => `(${pick(WORDS, index)} || ' word' || ${index})`)],
  [/^(vector|halfvec)$/, byIndex(vector)],
  [/^ltree$/, byIndex((index) => `('0.' || ${index} % 10 || '.' || ${index})`)],
  [/^hstore$/, byIndex((index) => `('id=>' || ${index})`)],
  [/^xml$/, byIndex((index) => `('<id>' || ${index} || '</id>')`)],
  [/^point$/, byIndex((index) => `('(' || ${index} % 90 || ',' || ${index} % 83 || ')')`)],
  [
    /^(geometry|geography)$/,
    byIndex(
      (index) => `('POINT(' || ${index} % 90 || ' ' || ${index} % 83 || ')')`,
      () => `'POLYGON((0 0,1 0,1 1,0 0))'`,
    ),
  ],
  [/^(bit|varbit)$/, byIndex((index, { column }) => `lpad(CAST(${index} % 2 AS text), ${column.maxLength ?? 1}, '0')`)],
];

/** For a type that is not known here, the engine is offered texts until it takes one. */
const GUESSES = [
  '0',
  'a',
  '{}',
  '()',
  '(,)',
  '(,,)',
  '(,,,)',
  '(,,,,)',
  'empty',
  '((0,0),(1,1))',
  '<(0,0),1>',
  '0/0',
  'simple',
  '$',
];

export function isKnownType({ baseType, enumValues }: ColumnBrief['column']): boolean {
  return enumValues !== null || RECIPES.some(([pattern]) => pattern.test(baseType));
}

/** Values for a column, or for one element of an array column. They still need a cast. */
export const typeValues: Recipes = (brief) => {
  const { column, draw, uniqueIndex } = brief;
  if (column.enumValues?.length)
    return [pick(column.enumValues, uniqueIndex ?? draw('value', column.enumValues.length))];
  const recipes = RECIPES.find(([pattern]) => pattern.test(column.baseType))?.[1];
  return recipes ? recipes(brief) : GUESSES.map((guess) => pick([guess], ROW));
};
