import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import type { KeyFact } from '../../schemas/optimization.js';
import type { Table } from '../../sql/catalog.js';
import { quoteName } from '../../sql/quote.js';
import type { Premise } from '../query/rule.js';

const list = (columns: string[]): string => columns.map(quoteName).join(', ');

/** A table's name as its owner would write it. */
export function writtenName({ key, name, sqlName }: Table): string {
  return key === name ? quoteName(name) : sqlName;
}

function named(table: Table, columns: string[]): string {
  return columns.length === 1 ? `\`${table.key}.${columns.join()}\`` : `\`${table.key} (${columns.join(', ')})\``;
}

export function claimOf({ kind, table, columns, parent }: Premise): string {
  const subject = named(table, columns);
  if (parent) return `${subject} always has a match in ${named(parent.table, parent.columns)}`;
  return kind === 'unique' ? `${subject} is unique` : `${subject} is never NULL`;
}

export function constraintFor({ kind, table, columns, parent }: Premise): string {
  const alter = `ALTER TABLE ${writtenName(table)}`;
  if (parent)
    return `${alter} ADD FOREIGN KEY (${list(columns)}) REFERENCES ${writtenName(parent.table)} (${list(parent.columns)})`;
  return kind === 'unique' ? `${alter} ADD UNIQUE (${list(columns)})` : `${alter} ALTER ${list(columns)} SET NOT NULL`;
}

/** A query that gives a row when today's rows break the premise. */
function breachOf({ kind, table, columns, parent }: Premise): string {
  const present = columns.map((name) => `child.${quoteName(name)} IS NOT NULL`).join(' AND ');
  const rows = `SELECT 1 FROM ${table.sqlName} child WHERE`;
  if (kind === 'not_null') return `${rows} NOT (${present}) LIMIT 1`;
  if (!parent) return `${rows} ${present} GROUP BY ${list(columns)} HAVING count(*) > 1 LIMIT 1`;
  const matches = columns.map((name, i) => `child.${quoteName(name)} = parent.${quoteName(parent.columns[i] ?? '')}`);
  return `${rows} ${present} AND NOT EXISTS (SELECT 1 FROM ${parent.table.sqlName} parent WHERE ${matches.join(' AND ')}) LIMIT 1`;
}

/** `userRows` is a clone with the user's data. Generated rows say nothing of what holds today. */
export async function factOf(premise: Premise, userRows: Clone | null): Promise<KeyFact> {
  const claim = claimOf(premise);
  if (premise.guaranteed) return { claim, basis: 'constraint', constraint_sql: null };
  const [found] = userRows ? await userRows.batch([{ sql: breachOf(premise), params: [] }]) : [];
  const basis = !found || found instanceof SqlError ? 'unknown' : found.rows.length > 0 ? 'false' : 'rows';
  return { claim, basis, constraint_sql: constraintFor(premise) };
}

export function describeFact({ claim, basis, constraint_sql: constraint }: KeyFact): string {
  return {
    constraint: `${claim}: a constraint guarantees it.`,
    rows: `${claim}: true of today's rows only. \`${constraint}\` would guarantee it.`,
    false: `${claim}: not true of today's rows.`,
    unknown: `${claim}: no constraint says so. \`${constraint}\` would guarantee it.`,
  }[basis];
}
