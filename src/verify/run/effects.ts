import type { RangeVar } from 'libpg-query';
import { rootOf } from '../../clone-provisioning/data/loading/table-order.js';
import type { Sequence } from '../../clone-provisioning/dialect.js';
import type { Clone } from '../../clone-provisioning/engine.js';
import type { Catalog, Table } from '../../sql/catalog.js';
import { writesIn } from '../../sql/classify.js';
import type { Node } from '../../sql/parse.js';
import { quoteLiteral } from '../../sql/quote.js';
import { relationKey } from '../../sql/scope.js';
import { throughViews } from '../../sql/tables.js';
import { as, findAll } from '../../sql/walk.js';
import { callsIn, callsInText, volatileAmong } from '../../sql/determinism.js';
import { bodiesOf, isStored, tablesNamedIn, triggerBodies } from '../../sql/reach.js';
import { tokensOf, wordsOf } from '../../sql/words.js';
import { ownWordsOf } from '../../sql/parse.js';

/** What a pair of writes may change. */
export interface Effects {
  tables: Table[];
  sequences: Sequence[];
  /** Columns filled at random, as `place:name`; `place` indexes `tables`, or is -1 for the returned rows. */
  noise: Set<string>;
}

const WRITE_WORDS = ['insert', 'update', 'delete', 'merge', 'truncate', 'nextval'];

/** Whether a statement changes anything, itself or through a function. */
export function hasEffects(tree: Node, catalog: Catalog): boolean {
  const calls = callsIn(tree, catalog);
  const words = [...calls.filter((name) => name === 'nextval'), ...tokensOf(bodiesOf(calls, catalog))];
  return writesIn(tree).length > 0 || words.some((word, i) => WRITE_WORDS.includes(word) && words[i - 1] !== 'for');
}

/** The targets, and what their triggers and cascades go on to change. */
function changedTables(trees: Node[], catalog: Catalog): Table[] {
  const writes = trees.flatMap(writesIn);
  const targets = writes.map((write) => (Object.values(write)[0] as { relation: RangeVar }).relation);
  const bodies = trees.flatMap((tree) => bodiesOf(callsIn(tree, catalog), catalog));
  const keys = targets.map((target) => relationKey(target, catalog));
  const found = new Set([...throughViews(keys, catalog), ...tablesNamedIn(bodies, catalog)]);
  const replaces = trees.some((tree) => ownWordsOf(tree).includes('replace'));
  const mayCascade =
    bodies.length > 0 || replaces || writes.some((write) => 'DeleteStmt' in write || 'MergeStmt' in write);
  for (const table of found) {
    for (const named of tablesNamedIn(triggerBodies(table, catalog), catalog)) found.add(named);
    for (const child of mayCascade ? catalog.tables : [])
      if (child.foreignKeys.some(({ parent, onDelete }) => parent === table.key && /cascade|set/.test(onDelete)))
        found.add(child);
  }
  return [...new Set([...found].filter(isStored).map((table) => rootOf(table, catalog)))];
}

function knownNoise(trees: Node[], tables: Table[], catalog: Catalog): Set<string> {
  const targets = [
    ...findAll(trees, 'InsertStmt').flatMap(({ cols = [] }) => cols),
    ...findAll(trees, 'UpdateStmt').flatMap(({ targetList = [] }) => targetList),
  ];
  const assigned = new Set(targets.map((target) => as(target, 'ResTarget')?.name));
  // Two readings of the clock may agree by chance, so running twice can't be left to find these.
  const readsClock = tokensOf(tables.flatMap((table) => triggerBodies(table, catalog))).includes('clock_timestamp');
  const noise = new Set<string>();
  tables.forEach(({ columns }, place) => {
    for (const { name, baseType, default: fallback } of columns) {
      const isClock = readsClock || volatileAmong(callsInText(fallback ?? ''), catalog) !== undefined;
      if (isClock && baseType.startsWith('time') && !assigned.has(name))
        noise.add(`${place}:${name}`).add(`-1:${name}`);
    }
  });
  return noise;
}

/** `trees` is null when a statement is in a dialect that we can't parse, and so may change any table. */
export async function findEffects(clone: Clone, catalog: Catalog, trees: Node[] | null): Promise<Effects> {
  const tables = trees ? changedTables(trees, catalog) : catalog.tables.filter(isStored);
  const code = [
    JSON.stringify(findAll(trees, 'FuncCall')),
    ...(trees ?? []).flatMap((tree) => bodiesOf(callsIn(tree, catalog), catalog)),
    ...tables.flatMap((table) => triggerBodies(table, catalog)),
  ];
  const mayInsert =
    findAll(trees, 'InsertStmt').length + findAll(trees, 'MergeStmt').length > 0 ||
    wordsOf(code.join()).some((word) => ['insert', 'nextval', 'setval'].includes(word));
  const defaults = tables.flatMap(({ columns }) => columns.map((column) => column.default ?? ''));
  return {
    tables,
    sequences: (mayInsert && (await clone.dialect.readSequences?.(clone, tables, [...code, ...defaults]))) || [],
    noise: knownNoise(trees ?? [], tables, catalog),
  };
}

/** Sets where each sequence goes on from. A rollback doesn't undo `nextval`. */
export function setSequences(sequences: Sequence[]): string[] {
  const calls = sequences.map(({ name, next }) => `setval(${quoteLiteral(name)}, ${next}, false)`);
  return calls.length ? [`SELECT ${calls.join(', ')}`] : [];
}
