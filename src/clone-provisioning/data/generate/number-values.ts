import { hasFewValues, isReference, plainName, type ColumnBrief, type Recipes } from './column-brief.js';
import { valuesOf, type Mention } from './mentions.js';

type Range = [low: number, high: number];

const RANGES: [RegExp, Range][] = [
  [/(^|_)year$/, [1990, 2029]],
  [/(^|_)month$/, [1, 12]],
  [/(^|_)age$/, [1, 90]],
  [/(^|_)(rating|stars)$/, [1, 5]],
  [/quantity|(^|_)(qty|size|count|position|attempts|version)$/, [1, 50]],
  [/percent|(^|_)(pct|score)$/, [0, 100]],
  [/(^|_)lat(itude)?$/, [-90, 90]],
  [/(^|_)(lon|lng|longitude)$/, [-180, 180]],
];
const WHOLE_LIMITS: Record<string, number> = { int1: 127, int2: 32_767, int4: 2 ** 31 - 1 };

function numbersOf(mentions: Mention[], ...kinds: Mention['kind'][]): number[] {
  return valuesOf(
    mentions.filter(({ via }) => !via),
    ...kinds,
  )
    .map(Number)
    .filter(Number.isFinite);
}

function usualRange({ column, rows, aims }: ColumnBrief): Range {
  const sought = numbersOf(aims, 'above', 'below').filter(Boolean);
  const named = RANGES.find(([pattern]) => pattern.test(plainName(column)))?.[1];
  const [low, high] = [Math.min(...sought), Math.max(...sought)];
  if (named && low >= named[0] && high <= named[1]) return named;
  // The bounds that statements use should fall well inside the values.
  if (sought.length > 0) return [Math.min(0, 2 * low), Math.max(2 * high, Math.abs(low))];
  if (hasFewValues(column)) return [1, 5];
  return isReference(column) ? [1, Math.max(5, Math.ceil(rows / 8))] : [0, 1000];
}

/** `range`, moved or cut to lie within the bounds. */
export function within([low, high]: Range, least: number, most: number): Range {
  if (least > most) return [low, high];
  if (least >= high) return [least, Math.min(most, least + high - low)];
  if (most <= low) return [Math.max(least, most - high + low), most];
  return [Math.max(low, least), Math.min(high, most)];
}

export const numberValues: Recipes = (brief) => {
  const { column, draw, rules, uniqueIndex } = brief;
  const isWhole = /^(int\d+|oid)$/.test(column.baseType) || isReference(column);
  const digits = isWhole ? 0 : Math.max(0, Math.min(column.scale ?? 2, 4));
  const unit = 10 ** -digits;
  const limit = column.precision
    ? 10 ** (column.precision - (column.scale ?? 0)) - unit
    : (WHOLE_LIMITS[column.baseType] ?? 2 ** 53);
  const [lows, highs] = [numbersOf(rules, 'above'), numbersOf(rules, 'below')];
  const all = [...lows, ...highs, ...numbersOf(rules, 'equals')];
  const usual: Range = uniqueIndex ? [1, 2 ** 30] : usualRange(brief);
  const inside = within(usual, Math.max(...lows.map((low) => low + (low === 0 ? unit : 0))), Math.min(...highs));
  const ranges: Range[] = all.length > 0 ? [inside, [Math.min(...all), Math.max(...all)], usual] : [usual];
  return ranges.map((range) => {
    const [low, high] = within(range, -limit, limit);
    const step = uniqueIndex && high - low > brief.rows ? 1 : unit;
    const count = Math.min(2 ** 30, Math.floor((high - low) / step + 1e-6) + 1);
    const steps = uniqueIndex ? `((${uniqueIndex} - 1) % ${count})` : draw('value', count);
    return `(${low.toFixed(digits)} + ${steps}${step === 1 ? '' : ` * ${step.toFixed(digits)}`})`;
  });
};
