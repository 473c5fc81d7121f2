import { element } from './dom.js';

const SIDES = [
  { label: 'original', y: 30, labelY: 14, tone: 'bad' },
  { label: 'rewrite', y: 75, labelY: 98, tone: 'good' },
];
const MAX_TICKS = 5;
/** In percent of the width. */
const MARGIN = 10;

/** Each pair of runs as two joined dots on a logarithmic axis. Only places scale with the width, so the text stays readable. */
export function timingPlot({ samples, speedup }) {
  const logs = samples.flat().map(Math.log10);
  const low = Math.floor(Math.min(...logs));
  const high = Math.max(low + 1, Math.ceil(Math.max(...logs)));
  const x = (ms) => `${MARGIN + ((Math.log10(ms) - low) / (high - low)) * (100 - 2 * MARGIN)}%`;
  const powers = Array.from({ length: high - low + 1 }, (_, i) => Number(`1e${low + i}`));
  const ticks = powers.filter((_, i) => i % Math.ceil(powers.length / MAX_TICKS) === 0);
  const median = (side) => samples.map((pair) => pair[side]).sort((a, b) => a - b)[samples.length >> 1];
  const label = (at, y, text, tone) => element('text', { x: x(at), y, 'text-anchor': 'middle', class: tone }, text);
  const dot = (ms, { y, tone }) =>
    element('circle', { cx: x(ms), cy: y, r: 4, class: tone }, element('title', {}, `${ms.toFixed(2)} ms`));
  const [first, second] = SIDES;
  return element(
    'svg',
    { height: 130, role: 'img', 'aria-label': `${samples.length} pairs of runs, with a median ratio of ${speedup}` },
    ticks.map((ms) => [
      element('line', { x1: x(ms), x2: x(ms), y1: 20, y2: 108, 'stroke-dasharray': 3 }),
      label(ms, 124, ms < 1000 ? `${ms} ms` : `${ms / 1000} s`),
    ]),
    SIDES.map(({ label: name, labelY, tone }, i) => label(median(i), labelY, name, tone)),
    samples.map(([before, after]) => element('line', { x1: x(before), y1: first.y, x2: x(after), y2: second.y })),
    samples.map((pair) => SIDES.map((side, i) => dot(pair[i], side))),
  );
}
