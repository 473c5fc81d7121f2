import { quoted } from '../../clone-provisioning/data/loading/match-names.js';
import type { Clone } from '../../clone-provisioning/engine.js';
import type { Rows } from '../../schemas/rows.js';
import type { Catalog } from '../../sql/catalog.js';
import { compareColumns } from '../../verify/statement/columns.js';
import { compareOnClone } from '../../verify/compare-on.js';
import { callsInText, volatileAmong } from '../../sql/determinism.js';
import { unverifiable } from '../../verify/run/verdict.js';
import type { Built } from './warehouse.js';

export interface Comparison {
  /** How the names or types of the columns differ. */
  columns: string | null;
  rows: Rows;
}

/** Compares a model's two forms. When a column came or went, the rows are compared on those that both have. */
export async function compareModels(clone: Clone, catalog: Catalog, before: Built, after: Built): Promise<Comparison> {
  const old = (await clone.describe(`FROM ${before.table}`)).columns;
  const now = (await clone.describe(`FROM ${after.table}`)).columns;
  const shared = old.map(({ name }) => name).filter((name) => now.some((column) => column.name === name));
  const isRenamed =
    old.length === now.length && old.every(({ name }, i) => !shared.includes(name) || now[i]?.name === name);
  const list = isRenamed || shared.length === 0 ? '*' : shared.map(quoted).join(', ');
  const compare = (first: string, second: string): Promise<Rows> =>
    compareOnClone(clone, catalog, {
      before: { sql: `SELECT ${list} FROM ${first}` },
      after: { sql: `SELECT ${list} FROM ${second}` },
    });
  let rows = await compare(before.table, after.table);
  if (rows.verdict === 'different') {
    // The stored rows can't show whether a tie or a random value made the difference; the statements can.
    const volatile = volatileAmong(callsInText(`${before.sql}\n${after.sql}`), catalog);
    const again = volatile
      ? unverifiable('nondeterministic', `It calls ${volatile}(), which is volatile.`)
      : await compare(`(${before.sql}\n) AS model`, `(${after.sql}\n) AS model`);
    if (again.verdict === 'same' || again.reason === 'nondeterministic') rows = again;
  }
  return {
    columns: compareColumns(old, now),
    rows: { ...rows, origin: before.hasUserRows || after.hasUserRows ? 'user' : 'generated' },
  };
}
