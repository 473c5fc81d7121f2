import type { Dataset, DatasetRow, Field, Link, Model } from '../model/model.js';
import { parentOf } from './rows.js';

interface Mismatch {
  row: DatasetRow;
  parent: DatasetRow;
  link: Link;
  own: Field;
  theirs: Field;
}

export function hasTenants({ tables }: Model): boolean {
  return tables.some(({ links }) => links.some(({ tenants }) => tenants.length > 0));
}

function firstMismatch(dataset: Dataset): Mismatch | null {
  for (const row of dataset.rows)
    for (const link of row.table.links) {
      const parent = link.tenants.length ? parentOf(dataset, row, link) : undefined;
      for (const [own, theirs] of parent ? link.tenants : []) {
        const [a, b] = [row.cells[own.index], parent?.cells[theirs.index]];
        if (parent && a != null && b != null && a !== b) return { row, parent, link, own, theirs };
      }
    }
  return null;
}

/** Names the way in which a dataset mixes tenants, if it does. */
export function tenantCondition(dataset: Dataset): string | undefined {
  const found = firstMismatch(dataset);
  if (!found) return undefined;
  const [child, parent] = [found.row.table.table.key, found.parent.table.table.key];
  return `It takes a row of \`${child}\` that refers to a row of \`${parent}\` with another \`${found.own.name}\`. The schema allows that, though the application may never do it.`;
}

/** Gives rows that refer to each other one tenant. False when they had it already. */
export function alignTenants(dataset: Dataset): boolean {
  let changes = 0;
  for (let found; changes < dataset.rows.length * 3 && (found = firstMismatch(dataset)); changes++) {
    const { row, parent, own, theirs } = found;
    // The value that appears first in the dataset wins, so that the rows settle. A seeded row is before them all.
    const [ours, others] = [row.cells[own.index], parent.cells[theirs.index]];
    const rank = (value: unknown): number =>
      dataset.rows.findIndex(({ table, cells }) =>
        table.fields.some(({ name, index }) => name === own.name && cells[index] === value),
      );
    if (dataset.rows.includes(parent) && rank(ours) < rank(others)) parent.cells[theirs.index] = ours;
    else row.cells[own.index] = others;
  }
  return changes > 0;
}
