import { element } from './dom.js';

const [WIDTH, HEIGHT, LEFT, RIGHT] = [640, 120, 70, 30];
const SIDES = [
  { label: 'original', y: 20, tone: 'bad' },
  { label: 'rewrite', y: 75, tone: 'good' },
];

/** Each pair of runs as two joined dots on a logarithmic axis. */
export function timingPlot({ samples, speedup }) {
  const logs = samples.flat().map(Math.log10);
  const low = Math.floor(Math.min(...logs));
  const high = Math.max(low + 1, Math.ceil(Math.max(...logs)));
  const x = (ms) => LEFT + ((Math.log10(ms) - low) / (high - low)) * (WIDTH - LEFT - RIGHT);
  const ticks = Array.from({ length: high - low + 1 }, (_, i) => Number(`1e${low + i}`));
  const [first, second] = SIDES;
  return element(
    'svg',
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: 'img',
      'aria-label': `${samples.length} pairs of runs, with a median ratio of ${speedup}`,
    },
    ticks.map((ms) => [
      element('line', { x1: x(ms), x2: x(ms), y1: 5, y2: 95, 'stroke-dasharray': 3 }),
      element('text', { x: x(ms), y: 112, 'text-anchor': 'middle' }, `${ms} ms`),
    ]),
    SIDES.map(({ label, y }) => element('text', { x: 0, y: y + 4 }, label)),
    samples.map(([before, after]) => element('line', { x1: x(before), y1: first.y, x2: x(after), y2: second.y })),
    samples.map((pair) =>
      SIDES.map(({ y, tone }, i) =>
        element(
          'circle',
          { cx: x(pair[i]), cy: y, r: 4, class: tone },
          element('title', {}, `${pair[i].toFixed(2)} ms`),
        ),
      ),
    ),
  );
}
