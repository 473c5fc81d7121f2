import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import type { Witness } from '../../schemas/rows.js';
import type { Catalog } from '../../sql/catalog.js';
import { judge, type Difference } from '../diff/judge.js';
import { diffRows, sizeOf } from '../diff/multiset.js';
import type { CompareOptions } from '../run/pair.js';
import { withoutAdded } from '../run/added-columns.js';
import { setSequences } from '../run/effects.js';
import { observe, type Observation, type Script, type SideRuns } from '../run/observe.js';
import type { PreparedPair } from '../run/prepare-pair.js';
import { isProtected } from './aim/schema-model.js';
import { withSettings } from './circumstances.js';
import { copyDataset, isKeyAlone, removeRows } from './dataset/rows.js';
import { runSearch, type SearchOptions, type Oracle, type TrialResult } from './trials/run-search.js';
import type { TrialRunner } from './trials/trial-runner.js';
import type { Dataset, DatasetRow, Field, Value } from './model/model.js';
import { pairWitness, valuesOf, withTrials } from './pair-trials.js';
import { arrayElements } from './values/value.js';

interface Leak {
  /** As `table.column`. */
  column: string;
  value: Value;
  difference: Difference;
}

export interface LeakSearch {
  found: (Leak & { witness: Witness }) | null;
  trials: number;
  /** The new statement was seen to depend on protected rows, so finding no leak means something. */
  isTelling: boolean;
}

/** The rows of a dataset that hold one value in a protected column. */
interface Tenant {
  field: Field;
  value: Value;
  rows: DatasetRow[];
}

/** What each side did on one dataset, in a form that can be compared between datasets. */
interface Summary {
  before: string;
  after: string;
  observation: Observation;
}

class LeakOracle implements Oracle<Leak> {
  isTelling = false;
  private turn = 0;

  constructor(
    private readonly runner: TrialRunner,
    private readonly pair: PreparedPair,
    private readonly entries: string[],
  ) {}

  private protectedFields({ table }: DatasetRow): Field[] {
    return table.fields.filter(({ name }) => isProtected(this.entries, table.table.key, name));
  }

  private tenantsOf({ rows }: Dataset): Tenant[] {
    const tenants: Tenant[] = [];
    for (const row of rows)
      for (const field of this.protectedFields(row)) {
        const value = row.cells[field.index] ?? null;
        const known = tenants.find((one) => one.field.name === field.name && one.value === value);
        if (!known?.rows.push(row)) tenants.push({ field, value, rows: [row] });
      }
    return tenants;
  }

  private without(dataset: Dataset, doomed: DatasetRow[]): Dataset {
    const copy = copyDataset(dataset);
    removeRows(
      copy,
      copy.rows.filter((_, i) => doomed.includes(dataset.rows[i] as DatasetRow)),
    );
    return copy;
  }

  /** Gives one tenant's rows to another. A row that only stands for the first, as its parent, moves or goes. */
  private relabelled(dataset: Dataset, { field }: Tenant, from: Value, to: Value): Dataset {
    const copy = copyDataset(dataset);
    const isOwn = (one: Field): boolean => one.name === field.name || one.pool === field.pool;
    const isTaken = (row: DatasetRow, one: Field): boolean =>
      isKeyAlone(row.table, one) &&
      dataset.rows.some((other) => other.table === row.table && other.cells[one.index] === to);
    copy.rows = copy.rows.filter((row) => {
      const moved = row.table.fields.filter((one) => isOwn(one) && (row.cells[one.index] ?? null) === from);
      for (const { index } of moved) row.cells[index] = to;
      return !moved.some((one) => isTaken(row, one));
    });
    return copy;
  }

  private script(dataset: Dataset): Script<Summary | null> {
    const { effects, addedColumns } = this.pair;
    const reads = (effects?.tables ?? []).map(({ sqlName }) => ({ sql: `SELECT * FROM ${sqlName}` }));
    const undo = [...this.runner.undo(dataset, effects !== null), ...setSequences(effects?.sequences ?? [])];
    const runs = observe(this.pair, valuesOf(dataset), { undo });
    return {
      steps: [...reads, ...runs.steps],
      read(results) {
        const observation = runs.read(results.slice(reads.length));
        if (observation instanceof SqlError) return null;
        const summary = ({ written: { result, tables } }: SideRuns): string | null => {
          if (result instanceof SqlError) return null;
          const changed = tables.map((table, i) => {
            const start = results[i];
            if (!table || !start || start instanceof SqlError) return 0;
            return sizeOf(diffRows(withoutAdded(start, effects?.tables[i]?.key, addedColumns).rows, table.rows, []));
          });
          return JSON.stringify(
            effects ? [result.count, changed] : result.rows.map((row) => JSON.stringify(row)).sort(),
          );
        };
        const [before, after] = [summary(observation.before), summary(observation.after)];
        return before === null || after === null ? null : { before, after, observation };
      },
    };
  }

  private look(datasets: Dataset[]): Promise<(Summary | null)[]> {
    return this.runner.run(datasets, (dataset) => this.script(dataset));
  }

  /** The tenant's rows count for the new statement, and not for the old. */
  private getsThrough(whole: Summary | null | undefined, rest: Summary | null | undefined): boolean {
    if (!whole || !rest || whole.after === rest.after) return false;
    this.isTelling = true;
    return whole.before === rest.before;
  }

  async scan(datasets: Dataset[]): Promise<TrialResult[]> {
    const seen = await this.look(
      datasets.flatMap((dataset) => {
        const tenants = this.tenantsOf(dataset);
        return [dataset, this.without(dataset, tenants[this.turn++ % tenants.length]?.rows ?? [])];
      }),
    );
    return datasets.map((_, i) => {
      const whole = seen[i * 2];
      return {
        feature: whole ? `${whole.before.length} ${whole.after.length}` : null,
        isSuspect: this.getsThrough(whole, seen[i * 2 + 1]),
      };
    });
  }

  /** Whether it is this column that the old statement keeps the rows out by, and not some other filter. */
  private async isForeign(dataset: Dataset, tenant: Tenant, whole: Summary): Promise<boolean> {
    const { pool, name } = tenant.field;
    const params = this.runner.model.params.flatMap((field) =>
      field.pool === pool ? (dataset.params[field.index] ?? []) : [],
    );
    const others = this.tenantsOf(dataset).filter(({ field, value }) => field.name === name && value !== tenant.value);
    const literals = pool.hints.flatMap((hint) => hint.literals).filter((text) => tenant.field.values.includes(text));
    const owners = new Set([
      ...params.flatMap((text) => [text, ...arrayElements(text)]),
      ...others.map(({ value }) => value),
      ...literals,
    ]);
    owners.delete(tenant.value);
    for (const owner of [...owners].slice(0, 4)) {
      const ownRows = others.find(({ value }) => value === owner)?.rows ?? [];
      const [allOwn, allForeign, neither] = await this.look([
        this.relabelled(dataset, tenant, tenant.value, owner),
        this.relabelled(dataset, tenant, owner, tenant.value),
        this.without(dataset, [...tenant.rows, ...ownRows]),
      ]);
      if (!allOwn) continue;
      if (allOwn.before !== whole.before) return true;
      if (neither && allForeign?.before === neither.before && allOwn.before !== neither.before) return true;
    }
    return false;
  }

  async confirm(dataset: Dataset): Promise<Leak | null> {
    const tenants = this.tenantsOf(dataset).slice(0, 6);
    const [whole, ...rests] = await this.look([dataset, ...tenants.map(({ rows }) => this.without(dataset, rows))]);
    const difference = whole && judge(this.pair, whole.observation);
    if (!whole || difference?.verdict !== 'different') return null;
    for (const [i, tenant] of tenants.entries()) {
      if (!this.getsThrough(whole, rests[i]) || !(await this.isForeign(dataset, tenant, whole))) continue;
      const row = tenant.rows.find(({ table }) => table.isNamed) ?? tenant.rows[0];
      return { column: `${row?.table.table.key}.${tenant.field.name}`, value: tenant.value, difference };
    }
    return null;
  }
}

/** Looks for a row that the old statement keeps out by a protected column, and that the new one depends on. */
export function findLeak(
  clone: Clone,
  catalog: Catalog,
  original: PreparedPair,
  options: CompareOptions & SearchOptions,
): Promise<LeakSearch> {
  return withTrials(clone, catalog, original, options, async (runner, pair) => {
    const oracle = new LeakOracle(runner, pair, options.protectedColumns ?? []);
    const { found, trials, cutShort } = await runSearch({ ...runner.model, changedSizes: [] }, oracle, options);
    const leak = found && {
      ...found.evidence,
      witness: withSettings(pairWitness(pair, runner.model, found.dataset), clone.dialect, pair),
    };
    return { found: leak, trials, isTelling: oracle.isTelling && !cutShort };
  });
}
