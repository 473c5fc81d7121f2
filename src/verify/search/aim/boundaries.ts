import type { Clone } from '../../../clone-provisioning/engine.js';
import type { Field, Grid } from '../model/model.js';
import { numberText } from '../values/numbers.js';
import { fits } from '../values/value.js';
import { evaluate } from './evaluate.js';
import { isNumber, stepOf } from './solve-bounds.js';
import { joinTerms } from './term.js';

/** Values of one field, between two of which an expression may change its truth. */
interface Stretch {
  field: Field;
  expression: string;
  points: number[];
}

const LADDER = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];
const CUTS = 24;
const MAX_CROSSINGS = 2;
const MAX_EXPRESSIONS = 24;
/** Arithmetic or a call around the field. A plain comparison names its own boundary. */
const COMPUTES = /v0[\s)]*[-+*/^]|[-+*/^][\s(]*v0|\b(?!and|or|not|when|then|else|case)\w+\s*\([\s(]*v0/i;

function within(low: number, high: number, step: number): number[] {
  const points = Array.from({ length: CUTS + 1 }, (_, i) => Math.round((low + ((high - low) * i) / CUTS) / step));
  return [...new Set(points)].map((steps) => steps * step);
}

/**
 * Finds where a test such as `age * 3 + 7 > 400` turns, by asking the engine about ever closer values, and offers
 * the values on either side to the field. So no expression needs to be solved.
 */
export async function findBoundaries(clone: Clone, grids: Grid[]): Promise<void> {
  const ladder = [...LADDER.map((n) => -n).reverse(), 0, ...LADDER];
  let stretches = grids
    .flatMap(({ fields: [field, ...more], expressions }): Stretch[] => {
      if (!field || more.length > 0 || !isNumber(field)) return [];
      const points = ladder.filter((n) => fits(String(n), field.type));
      return expressions.filter((one) => COMPUTES.test(one)).map((expression) => ({ field, expression, points }));
    })
    .slice(0, MAX_EXPRESSIONS);
  for (let round = 0; stretches.length > 0; round++) {
    const answers = await evaluate(
      clone,
      stretches.map(({ field, expression, points }) => ({
        fields: [field],
        axes: [points.map(numberText)],
        expressions: [expression],
      })),
    );
    stretches = stretches.flatMap(({ field, expression, points }, i) => {
      const truths = answers[i]?.[0] ?? '';
      const turns = points.flatMap((low, at) =>
        /^(tf|ft)$/.test(truths.slice(at, at + 2)) ? [[low, points[at + 1] ?? low]] : [],
      );
      return turns.slice(round ? -1 : -MAX_CROSSINGS).flatMap(([low = 0, high = 0]) => {
        const step = stepOf(field);
        if (high - low > step * 1.5) return [{ field, expression, points: within(low, high, step) }];
        for (const value of [low, high])
          field.pool.hints.push({ ...joinTerms([]).hint, literals: [numberText(value)] });
        return [];
      });
    });
  }
}
