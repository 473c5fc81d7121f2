import { SqlError, type Clone } from '../../../clone-provisioning/engine.js';
import { readsClock } from '../../../sql/determinism.js';
import { quoteName } from '../../../sql/quote.js';
import type { Field, Grid, Hint, TableModel, Value } from '../model/model.js';
import { Random } from '../model/random.js';
import { candidatesFor, interleave } from '../values/candidates.js';
import { mergedDocuments } from '../values/documents.js';
import { momentText, parseMoment } from '../values/moments.js';
import { fits, isClock, valueFamily } from '../values/value.js';
import { addMutatedValues } from './mutate-values.js';
import { isNumber } from './solve-bounds.js';
import { combinations, evaluate, queryEach } from './evaluate.js';

const MAX_SEEDED_ROWS = 2000;
const SEEDED_VALUES = 8;
const GRID_CELLS = 1300;

/** Turns each constant expression into a literal. Those that read the clock stay as they are. */
export async function workOutConstants(clone: Clone, hints: Hint[]): Promise<void> {
  const texts = [...new Set(hints.flatMap(({ constants }) => constants))];
  const results = await queryEach(
    clone,
    texts.map((text) => `SELECT ${text}`),
  );
  for (const hint of hints)
    hint.constants = [...new Set(hint.constants)].filter((text) => {
      const result = results[texts.indexOf(text)];
      if (!result || result instanceof SqlError) return false;
      if (readsClock(text) && /^(date|timestamp)/i.test(result.columns[0]?.type ?? '')) return true;
      const value = result.rows[0]?.[0];
      if (value && value.length < 2000 && !hint.literals.includes(value)) hint.literals.push(value);
      return false;
    });
}

/** The engine's text for a value, as the search writes it. */
function ownText(cell: Value, { type }: Field): Value {
  if (cell === null || type.isArray) return cell;
  if (type.baseType === 'bool') return String(/^[t1]/.test(cell));
  const family = valueFamily(type);
  if (family === 'timestamp') return momentText(parseMoment(cell)) || cell;
  if (type.baseType === 'bpchar') return cell.trimEnd();
  return family === 'decimal' && cell.includes('.') ? cell.replace(/\.?0*$/, '') : cell;
}

export async function readSeededRows(clone: Clone, tables: TableModel[]): Promise<void> {
  const select = ({ table, fields }: TableModel): string =>
    `SELECT ${fields.map(({ name }) => quoteName(name)).join(', ')} FROM ${table.sqlName} LIMIT ${MAX_SEEDED_ROWS}`;
  const results = await queryEach(clone, tables.map(select));
  tables.forEach((table, at) => {
    const result = results[at];
    const rows = !result || result instanceof SqlError ? [] : result.rows;
    table.seeded = rows.map((row) => ({
      table,
      cells: table.fields.map((field, i) => ownText(row[i] ?? null, field)),
      isDone: true,
    }));
  });
}

/** Gives each field the values that its type and its own CHECKs allow. `checks` are over `v0`. */
export async function chooseValues(
  clone: Clone,
  fields: Field[],
  tables: TableModel[],
  checks: Map<Field, string[]>,
): Promise<void> {
  const usual = new Map<Field, Set<string>>();
  for (const field of fields) {
    const seeded = tables.flatMap(({ fields: own, seeded: rows }) =>
      own
        .filter(
          ({ pool, type }) =>
            pool === field.pool && valueFamily(type) === valueFamily(field.type) && type.isArray === field.type.isArray,
        )
        .flatMap(({ index }) => rows.slice(0, SEEDED_VALUES).flatMap(({ cells }) => cells[index] ?? [])),
    );
    const candidates = [...candidatesFor(clone.dialect, field.type, field.pool.hints), ...seeded];
    const rare = field.pool.fields.flatMap((one) =>
      valueFamily(one.type) === valueFamily(field.type) ? [...one.rare] : [],
    );
    const offered = [...field.favoured, ...rare].filter((value) => !field.type.isArray && fits(value, field.type));
    // The client sends a parameter as text, so it can't be an expression.
    field.values = [...new Set([...candidates, ...offered])].filter((value) => field.column || !isClock(value));
    usual.set(field, new Set([...candidates, ...field.favoured]));
  }
  for (const field of fields) field.rare = new Set(field.values.filter((value) => !usual.get(field)?.has(value)));
  const isUnsure = ({ type }: Field): boolean =>
    valueFamily(type) === 'other' && !type.enumValues && type.baseType !== 'bool';
  const asked = fields.filter((field) => checks.has(field) || isUnsure(field));
  const answers = await evaluate(
    clone,
    asked.map((field) => ({
      fields: [field],
      axes: [[null, ...field.values]],
      expressions: checks.get(field) ?? ['v0 IS NULL OR true'],
    })),
  );
  asked.forEach((field, i) => {
    const passes = (at: number): boolean => (answers[i] ?? []).every((truths) => !'fe'.includes(truths?.[at] ?? 't'));
    field.nullable &&= passes(0);
    field.values = field.values.filter((_, at) => passes(at + 1));
  });
  // A child can hold only what its parent can. Twice, for a key that is passed down two levels.
  for (const { fields: own, parentFields } of [...tables, ...tables].flatMap(({ links }) => links))
    own.forEach((field, i) => {
      const allowed = new Set(parentFields[i]?.values);
      const shared = field.values.filter((value) => allowed.has(value));
      if (shared.length) field.values = shared;
    });
}

function axisOf(clone: Clone, field: Field, { hints }: Grid, size: number): Value[] {
  const valid = new Set(field.values.filter((value) => !field.rare.has(value)));
  const suggested = candidatesFor(clone.dialect, field.type, hints, false).filter((value) => valid.has(value));
  const byKind = new Map<number, string[]>();
  for (const value of field.values) {
    const kind = field.kinds.get(value) ?? 0;
    if (kind < 0 || (byKind.has(kind) && !valid.has(value))) continue;
    if (!byKind.get(kind)?.push(value)) byKind.set(kind, [value]);
  }
  const chosen = [...new Set(interleave([interleave([...byKind.values()]), suggested]))];
  return [...chosen.slice(0, size - Number(field.nullable)), ...(field.nullable ? [null] : [])];
}

/** `axesOf` gives the usual values to combine, and then any sets of rare ones. */
async function fillGrids(clone: Clone, grids: Grid[], axesOf: (grid: Grid) => Value[][][]): Promise<void> {
  const questions = grids
    .flatMap((grid) => axesOf(grid).map((axes, i) => ({ ...grid, axes, grid, isExtra: i > 0 })))
    .filter(({ axes }) => axes.every(({ length }) => length > 0));
  const answers = await evaluate(clone, questions);
  for (const grid of new Set(questions.map((question) => question.grid))) {
    const byTruths = new Map<string, Value[][]>();
    const usual = new Set<string>();
    questions.forEach(({ axes, isExtra, grid: asked }, i) => {
      for (const [at, tuple] of (asked === grid ? combinations(axes) : []).entries()) {
        const truths = (answers[i] ?? []).map((letters) => letters?.[at] ?? '?').join('');
        // Equal values are a kind of their own: that is where < and <= part.
        const key = tuple.length > 1 && new Set(tuple).size < tuple.length ? `${truths}=` : truths;
        // Rare values on a bound still get a group, as the usual ones there may fail another test.
        const own = isExtra && usual.has(key) ? `${key} rare` : key;
        if (!isExtra) usual.add(key);
        if (!byTruths.get(own)?.push(tuple)) byTruths.set(own, [tuple]);
      }
    });
    grid.groups = [...byTruths].map(([truths, tuples]) => ({ truths, tuples }));
  }
}

/** The rare values of a changed grid, to be combined with each other. Large numbers would mostly overflow. */
function rareAxes({ fields, changed, extraAxes }: Grid): Value[][][] {
  const size = Math.floor(GRID_CELLS ** (1 / fields.length));
  const edges = fields.map((field) =>
    isNumber(field) ? [] : [...field.values.slice(0, 2), ...field.rare].slice(0, size),
  );
  const allowed = extraAxes.map((axes) =>
    axes.map((axis, i) => axis.filter((value) => fields[i]?.values.includes(value ?? ''))),
  );
  return changed.length > 0 ? [edges, ...allowed] : [];
}

/** One JSON column may have to pass several tests at once, so documents that pass one each are merged. */
function addMergedDocuments({ fields: [field], expressions, groups }: Grid): boolean {
  if (!field || valueFamily(field.type) !== 'json' || field.type.isArray) return false;
  const passing = expressions.map((_, at) =>
    groups
      .filter(({ truths }) => truths[at] === 't')
      .flatMap(({ tuples }) => tuples.slice(0, 3).flatMap(([value]) => value ?? [])),
  );
  const merged = mergedDocuments(
    passing.filter(({ length }) => length > 0),
    new Random(1),
  );
  field.values = [...new Set([...field.values, ...merged])];
  return merged.length > 0;
}

/** Has the engine work out every test: first those of one field, which sort its values into kinds. */
export async function workOutGrids(clone: Clone, grids: Grid[], checks: Map<Field, string[]>): Promise<void> {
  const single = grids.filter(({ fields }) => fields.length === 1);
  const everyValue = ({ fields }: Grid): Value[][][] => [fields.map(({ values }) => [...values, null])];
  await fillGrids(clone, single, everyValue);
  await fillGrids(
    clone,
    [...single.filter(addMergedDocuments), ...(await addMutatedValues(clone, single, checks))],
    everyValue,
  );
  // Two ways to write a value that always agree, or never do, say nothing of the field, which stays free to vary.
  for (const grid of single.filter(({ contrasts, expressions }) => contrasts === expressions.length))
    if (grid.groups.filter(({ tuples }) => tuples.some(([value]) => value !== null)).length === 1) grid.groups = [];
  for (const { fields, groups } of single)
    groups.forEach(({ truths, tuples }, kind) => {
      for (const [value = null] of tuples) fields[0]?.kinds.set(value, truths.includes('e') ? -1 - kind : kind);
    });
  await fillGrids(
    clone,
    grids.filter(({ fields }) => fields.length > 1),
    (grid) => {
      // Fields with few values leave more room for the others.
      let [room, left] = [GRID_CELLS, grid.fields.length];
      const axes: Value[][] = [];
      for (const [i, field] of [...grid.fields.entries()].sort(([, a], [, b]) => a.values.length - b.values.length)) {
        const axis = (axes[i] = axisOf(clone, field, grid, Math.floor(room ** (1 / left--))));
        room /= Math.max(1, axis.length);
      }
      return [axes, ...rareAxes(grid)];
    },
  );
}
