import type { ColumnBrief, Recipes } from './column-brief.js';
import { TRY } from './dice.js';
import { valuesOf, type Mention } from './mentions.js';
import { within } from './number-values.js';
import { spelling } from '../../../sql/spelling.js';

const DAY = 86_400;
const YEAR = 365 * DAY;
/** Fixed, so that a seed gives the same rows on any day. */
const USUAL: [number, number] = [Date.UTC(2021, 0) / 1000, Date.UTC(2026, 0) / 1000];

function momentsOf(mentions: Mention[], ...kinds: Mention['kind'][]): number[] {
  return valuesOf(mentions, ...kinds)
    .map(
      (text) => Date.parse(/^\d{4}$/.test(text) ? `${text}-07-01` : (/^\d{4}-\d\d-\d\d/.exec(text)?.[0] ?? '')) / 1000,
    )
    .filter((seconds) => seconds > -6e10 && seconds < 2e11);
}

function usualSpan({ aims }: ColumnBrief): [number, number] {
  const sought = momentsOf(aims, 'above', 'below', 'equals');
  // Only a statement that reads the clock makes the rows depend on the day.
  const today = Math.floor(Date.now() / 1000 / DAY) * DAY;
  if (aims.some(({ kind }) => kind === 'near now')) return [Math.min(today - YEAR, ...sought), today + 20 * DAY];
  return sought.length > 0 ? [Math.min(...sought) - 2 * YEAR, Math.max(...sought) + 2 * YEAR] : USUAL;
}

function moment({ column, draw, rowDraw, rows, uniqueIndex }: ColumnBrief, [low, high]: [number, number]): string {
  const span = Math.min(Math.max(high - low, 1), 2 ** 31 - 1);
  const start = new Date(low * 1000).toISOString().slice(0, 19).replace('T', ' ');
  const step = column.baseType === 'date' ? DAY : Math.max(1, Math.floor(span / rows));
  if (uniqueIndex) return spelling().secondsAfter(start, `(${uniqueIndex} - 1) * ${step}`);
  // The times of one row lie near each other, and nearer on each try, as CHECKs on two of them tend to ask.
  const spread = Math.min(30 * DAY, Math.ceil(span / 10));
  const own = /creat|start|begin|from/i.test(column.name)
    ? '0'
    : draw('value', `(1 + (${spread} >> (3 * (${TRY} % 5))))`);
  return spelling().secondsAfter(start, `(${rowDraw('time', Math.max(1, span - spread))} + ${own})`);
}

export const momentValues: Recipes = (brief) => {
  const [lows, highs] = [momentsOf(brief.rules, 'above'), momentsOf(brief.rules, 'below')];
  const [usual, all] = [usualSpan(brief), [...lows, ...highs]];
  const spans = [within(usual, Math.max(...lows), Math.min(...highs))];
  // Partitions give bounds that contradict each other, and rows should spread over them all.
  if (Math.max(...lows) >= Math.min(...highs)) spans.unshift([Math.min(...all), Math.max(...all)]);
  if (brief.rules.some(({ kind }) => kind === 'near now')) spans.push([0, 30 * YEAR], [130 * YEAR, 135 * YEAR]);
  return spans.map((span) => moment(brief, span));
};
