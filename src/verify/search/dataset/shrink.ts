import type { Dataset, DatasetRow, Field, Model, Value } from '../model/model.js';
import { hasSteadyDefault } from '../aim/schema-model.js';
import { copyDataset, pointAt, refersTo, removeRows } from './rows.js';

/** Changes a copy of the dataset, whose rows it finds by `locate`. */
type Edit = (dataset: Dataset, locate: (row: DatasetRow) => DatasetRow | undefined) => void;

/** The work allowed, in rows loaded; a test costs as much as a few rows more. */
const BUDGET = 16_000;
const TEST_COST = 25;
const PLAINEST = 4;

class Shrinker {
  private spent = 0;
  /** For each row of the current dataset, the row that the edits know it as. */
  private names = new Map<DatasetRow, DatasetRow>();

  constructor(
    private readonly model: Model,
    public dataset: Dataset,
    private readonly holds: (dataset: Dataset) => Promise<boolean>,
  ) {}

  private async tryTogether(edits: Edit[]): Promise<boolean> {
    const next = copyDataset(this.dataset);
    const copies = new Map(this.dataset.rows.map((row, i) => [this.names.get(row) ?? row, next.rows[i] as DatasetRow]));
    for (const edit of edits) edit(next, (row) => copies.get(row));
    const text = ({ rows, params }: Dataset): string =>
      JSON.stringify([rows.map(({ cells }) => cells.map((cell) => cell ?? String(cell))), params]);
    if (text(next) === text(this.dataset)) return true;
    this.spent += next.rows.length + TEST_COST;
    if (!(await this.holds(next))) return false;
    this.dataset = next;
    this.names = new Map([...copies].map(([name, copy]) => [copy, name]));
    return true;
  }

  /** Keeps as many of the edits as it can, halving the list on each failure. */
  private async halve(edits: Edit[]): Promise<void> {
    if (edits.length === 0 || this.spent > BUDGET || (await this.tryTogether(edits)) || edits.length === 1) return;
    await this.halve(edits.slice(0, edits.length >> 1));
    await this.halve(edits.slice(edits.length >> 1));
  }

  /** `list` makes edits for the dataset as it is now. */
  async apply(list: (dataset: Dataset) => Edit[], oneByOne = false): Promise<void> {
    this.names = new Map();
    const edits = list(this.dataset);
    for (const some of oneByOne ? edits.map((edit) => [edit]) : [edits]) await this.halve(some);
  }

  removals = ({ rows }: Dataset): Edit[] =>
    rows.toReversed().map((row) => (dataset, locate) => removeRows(dataset, [locate(row) ?? []].flat()));

  /** Moves a row's children to another row of its table, so that it can go. */
  merges = ({ rows }: Dataset): Edit[] =>
    rows.flatMap((row) =>
      rows
        .filter((other) => other !== row && other.table === row.table && rows.length <= 30)
        .slice(0, 3)
        .filter(() => rows.some((child) => child.table.links.some((link) => refersTo(child, link, row))))
        .map((other): Edit => (dataset, locate) => {
          const [gone, kept] = [locate(row), locate(other)];
          if (!gone || !kept || !dataset.rows.includes(kept)) return;
          for (const child of dataset.rows)
            for (const link of child.table.links) if (refersTo(child, link, gone)) pointAt(child, link, kept);
          dataset.rows = dataset.rows.filter((one) => one !== gone);
        }),
    );

  /** Sets whole columns, or single cells, to what `plainer` gives for them. */
  private cellEdits(
    byCell: boolean,
    plainer: (row: DatasetRow, field: Field) => { value: Value | undefined } | null,
  ): (dataset: Dataset) => Edit[] {
    return ({ rows }) =>
      this.model.tables.flatMap((table) => {
        const own = rows.filter((row) => row.table === table);
        return table.fields.flatMap((field) => {
          const changing = own.filter((row) => plainer(row, field));
          const groups = byCell ? changing.map((row) => [row]) : changing.length ? [changing] : [];
          return groups.map((group): Edit => (_, locate) => {
            for (const row of group) (locate(row) ?? { cells: [] }).cells[field.index] = plainer(row, field)?.value;
          });
        });
      });
  }

  private isReferenced(field: Field): boolean {
    return this.model.tables.some(({ links }) => links.some(({ parentFields }) => parentFields.includes(field)));
  }

  omissions = this.cellEdits(false, ({ cells }, field) => {
    const { column } = field;
    const mayOmit =
      column && hasSteadyDefault(column) && (field.nullable || column.default !== null) && !this.isReferenced(field);
    // What the statements name stays in view, unless a star brought in every column.
    return mayOmit && cells[field.index] != null && (column.default === null || !field.kinds.size)
      ? { value: column.default === null ? null : undefined }
      : null;
  });

  plainValues(rank: number, byCell: boolean): (dataset: Dataset) => Edit[] {
    return this.cellEdits(byCell, ({ cells, table }, field) => {
      const isLinked = this.isReferenced(field) || table.links.some(({ fields }) => fields.includes(field));
      const value = plainerValue(field, cells[field.index], rank);
      return value === undefined || isLinked ? null : { value };
    });
  }

  /** Renames a value everywhere that it is compared, to the plainest that is free and passes the same tests. */
  renames = (start: Dataset): Edit[] => {
    const placesIn = (dataset: Dataset): { cells: (Value | undefined)[]; field: Field }[] => [
      ...dataset.rows.flatMap(({ table, cells }) => table.fields.map((field) => ({ cells, field }))),
      ...this.model.params.map((field) => ({ cells: dataset.params, field })),
    ];
    const values = new Map(
      placesIn(start).map(({ cells, field }) => [
        `${field.pool.fields[0]?.id} ${cells[field.index]}`,
        { field, value: cells[field.index] },
      ]),
    );
    return [...values.values()]
      .filter(({ value }) => value != null)
      .sort((a, b) => rankOf(a.field, a.value) - rankOf(b.field, b.value))
      .map(({ field, value }) => (dataset) => {
        const pooled = placesIn(dataset).filter((place) => place.field.pool === field.pool);
        const holders = pooled.filter(({ cells, field: { index } }) => cells[index] === value);
        const taken = new Set(pooled.map(({ cells, field: { index } }) => cells[index]));
        const suits = (one: string): boolean =>
          !taken.has(one) &&
          holders.every(
            ({ field: own }) =>
              own.values.includes(one) && (own.kinds.get(value ?? null) ?? own.kinds.get(one)) === own.kinds.get(one),
          );
        const plainer = field.values.slice(0, rankOf(field, value)).find(suits);
        if (plainer !== undefined) for (const holder of holders) holder.cells[holder.field.index] = plainer;
      });
  };
}

function rankOf({ values }: Field, value: Value | undefined): number {
  const at = values.indexOf(value ?? '');
  return at < 0 ? values.length : at;
}

/** The field's `rank`th plainest value, when that is plainer than the one it has. The first rare ones count next. */
function plainerValue(field: Field, value: Value | undefined, rank: number): string | undefined {
  const plainer = rank < PLAINEST ? field.values[rank] : [...field.rare][rank - PLAINEST];
  return value != null && rankOf(field, value) > rankOf(field, plainer) ? plainer : undefined;
}

/** The fewest rows and the plainest values on which `holds` is still true. */
export async function shrink(
  model: Model,
  start: Dataset,
  holds: (dataset: Dataset) => Promise<boolean>,
): Promise<Dataset> {
  const shrinker = new Shrinker(model, start, holds);
  for (let count = Infinity; shrinker.dataset.rows.length < count;) {
    count = shrinker.dataset.rows.length;
    await shrinker.apply(shrinker.removals);
    await shrinker.apply(shrinker.merges, true);
    if (count > 40) break;
  }
  await shrinker.apply(shrinker.omissions);
  await shrinker.apply(shrinker.plainValues(0, false));
  const isSmall = shrinker.dataset.rows.length <= 12;
  if (isSmall) await shrinker.apply(shrinker.removals);
  for (let rank = 0; rank < PLAINEST * 2 && isSmall; rank++) await shrinker.apply(shrinker.plainValues(rank, true));
  if (isSmall) await shrinker.apply(shrinker.renames);
  return shrinker.dataset;
}
