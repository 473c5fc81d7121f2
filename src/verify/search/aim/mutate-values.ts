import type { Clone } from '../../../clone-provisioning/engine.js';
import type { Field, Grid } from '../model/model.js';
import { Random } from '../model/random.js';
import { mutantsOf } from '../values/mutants.js';
import { evaluate } from './evaluate.js';

const ROUNDS = 3;
const MAX_FIELDS = 6;
const MAX_NEW_KINDS = 12;
/** A call, a pattern or arithmetic on the field. Plain comparisons are met by their own constants. */
const COMPUTES =
  /v0[\s)]*([-+*/%&|#^~]|(not\s+)?(i?like|similar)\b)|\b(?!and|or|not|when|then|else|case)\w+\s*\([^)]*v0/i;
const CONVERTS = /::|\bzone\b/i;

interface Corpus {
  grid: Grid;
  field: Field;
  /** A few values for each combination of truths seen so far. */
  kinds: Map<string, string[]>;
}

function corpusOf(grid: Grid): Corpus[] {
  const [field] = grid.fields;
  const isHard = grid.expressions.some((one) => COMPUTES.test(one)) || grid.changed.some((one) => CONVERTS.test(one));
  if (!field || field.values.length < 2 || !isHard) return [];
  const kinds = new Map(
    grid.groups.map(({ truths, tuples }) => [truths, tuples.slice(0, 4).flatMap(([value]) => value ?? [])]),
  );
  return [{ grid, field, kinds }];
}

/**
 * Looks for values on which the tests of one field come out in a new combination, such as a text that one pattern
 * takes and another doesn't. Each round starts from what the last one found. It gives the grids that gained a value.
 */
export async function addMutatedValues(clone: Clone, grids: Grid[], checks: Map<Field, string[]>): Promise<Grid[]> {
  const random = new Random(1);
  const gained = new Set<Grid>();
  const changedFirst = grids.toSorted((a, b) => b.changed.length - a.changed.length);
  let corpora = changedFirst.flatMap(corpusOf).slice(0, MAX_FIELDS);
  for (let round = 0; round < ROUNDS; round++) {
    const batches = corpora
      .map((corpus) => ({
        corpus,
        values: mutantsOf(corpus.field, [...corpus.kinds.values()].flat(), corpus.grid.hints, random),
      }))
      .filter(({ values }) => values.length > 0);
    const answers = await evaluate(
      clone,
      batches.map(({ corpus: { grid, field }, values }) => ({
        fields: [field],
        axes: [values],
        expressions: [...grid.expressions, ...(checks.get(field) ?? [])],
      })),
    );
    corpora = batches.flatMap(({ corpus, values }, i) => {
      const { grid, field, kinds } = corpus;
      const known = kinds.size;
      for (const [at, value] of [...values.entries()].sort(([, a], [, b]) => a.length - b.length)) {
        const all = (answers[i] ?? []).map((letters) => letters?.[at] ?? '?').join('');
        const truths = all.slice(0, grid.expressions.length);
        const isValid = !all.includes('e') && !all.slice(truths.length).includes('f');
        if (!isValid || kinds.has(truths) || kinds.size >= known + MAX_NEW_KINDS) continue;
        kinds.set(truths, [value]);
        field.values = [...field.values, value];
        gained.add(grid);
      }
      return kinds.size > known ? corpus : [];
    });
  }
  return [...gained];
}
