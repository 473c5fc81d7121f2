import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import type { Cell, Row } from '../../schemas/rows.js';
import type { Catalog } from '../../sql/catalog.js';
import { classify, paramCount } from '../../sql/classify.js';
import { tryParse, type Node } from '../../sql/parse.js';
import { tablesOf } from '../../sql/tables.js';
import { as, findAll, withoutCasts } from '../../sql/walk.js';
import { paramUses, type ParamUse } from './param-uses.js';
import { explain } from './plan.js';
import { spelling } from '../../sql/spelling.js';

/**
 * The kinds of value set, in the order given out. `rank` places an equality's value among the others by how often it
 * occurs; `lower` and `upper` are the percentiles of a range's bounds.
 */
const KINDS = [
  { rank: 0.5, lower: 0.5, upper: 0.6 },
  { rank: 0, lower: 0.1, upper: 0.9 },
  { rank: 1, lower: 0.98, upper: 0.99 },
  { rank: 0.25, lower: 0.01, upper: 0.02 },
  { rank: 0.75, lower: 0.25, upper: 0.5 },
];
type Kind = (typeof KINDS)[number];

/** A value from one table may find nothing once the others are joined, so each kind has stand-ins this far away. */
const NUDGES = [0, 0.03, 0.07, 0.13];
/** In the planner's units, about 50 ms. A clock would make the values depend on the machine's load. */
const MAX_PROBE_COST = 20_000;
const SAMPLED_ROWS = 200_000;
export const MADE_UP_TEXT = 'a';
const FALLBACKS: [RegExp, string][] = [
  [/^_/, '{}'],
  [/^(int|float|numeric|oid|money)/, '1'],
  [/^bool/, 'true'],
  [/^(date|timestamp)/, '2020-01-01'],
  [/^time/, '12:00'],
  [/^interval/, '1 day'],
  [/^json/, '{}'],
  [/^uuid/, '00000000-0000-4000-8000-000000000000'],
  [/^(text|varchar|bpchar|citext|name|unknown|bytea)/, MADE_UP_TEXT],
];

/** One row for each kind: the values of `uses`, taken together from one row, at `place` in the given order. */
async function pick(clone: Clone, uses: ParamUse[], order: 'frequency' | 'value', places: number[]): Promise<Row[]> {
  const names = uses.map((_, i) => `v${i}`).join();
  const values = `SELECT ${uses.map(({ expression }, i) => `${expression} AS v${i}`).join()}
    FROM ${uses[0]?.table.sqlName} WHERE ${uses.map(({ expression }) => `${expression} IS NOT NULL`).join(' AND ')}
    LIMIT ${SAMPLED_ROWS}`;
  const [by, grouping] = order === 'frequency' ? [`count(*) DESC, ${names}`, `GROUP BY ${names}`] : [names, ''];
  const sql = `SELECT ${names} FROM (
      SELECT ${names}, row_number() OVER (ORDER BY ${by}) - 1 AS place, count(*) OVER () - 1 AS last_place
      FROM (${values}) sampled ${grouping}) ranked
    JOIN ${spelling().named(`VALUES ${places.map((place, i) => `(${i}, ${place})`).join()}`, 'kinds', 'kind, share')}
      ON place = round(last_place * share)
    ORDER BY kind`;
  try {
    return (await rolledBack(clone, () => clone.query(sql))).rows;
  } catch (error) {
    if (error instanceof SqlError) return [];
    throw error;
  }
}

function written(value: Cell | undefined, { role }: ParamUse, clone: Clone): Cell | undefined {
  if (typeof value !== 'string') return undefined;
  if (role === 'pattern') return `${value.slice(0, Math.max(3, value.length - 2)).replace(/[\\%_]/g, '\\$&')}%`;
  if (role !== 'list') return value;
  const item = `"${value.replace(/[\\"]/g, '\\$&')}"`;
  return clone.dialect.arrayText([item]);
}

/** Parameters that are matched against one table take their values from one row, so that together they find it. */
async function valuesFromRows(clone: Clone, uses: Map<number, ParamUse>, kinds: Kind[]): Promise<Map<number, Cell>[]> {
  const groups = new Map<string, [number, ParamUse][]>();
  for (const [number, use] of uses) {
    const key = ['equal', 'list', 'pattern'].includes(use.role) ? use.table.key : `$${number}`;
    groups.set(key, [...(groups.get(key) ?? []), [number, use]]);
  }
  const sets = kinds.map(() => new Map<number, Cell>());
  for (const group of groups.values()) {
    const role = group[0]?.[1].role;
    const bound = role === 'lower' || role === 'upper' ? role : null;
    const places = kinds.map((kind) => kind[bound ?? 'rank']);
    const members = group.map(([, use]) => use);
    const rows = await pick(clone, members, bound ? 'value' : 'frequency', places);
    for (const [column, [number, use]] of group.entries())
      rows.forEach((row, kind) => {
        const value = written(row[column], use, clone);
        if (value !== undefined) sets[kind]?.set(number, value);
      });
  }
  return sets;
}

function pagingValues(tree: Node): Map<number | undefined, string> {
  const number = (node: Node | undefined): number | undefined => as(withoutCasts(node), 'ParamRef')?.number;
  return new Map(
    findAll(tree, 'SelectStmt').flatMap(({ limitCount, limitOffset }) => [
      [number(limitCount), '50'],
      [number(limitOffset), '0'],
    ]),
  );
}

function nudged(kind: Kind): Kind[] {
  return NUDGES.map((by) => ({
    ...kind,
    rank: kind.rank + (kind.rank > 0.5 ? -by : by),
  }));
}

/** The first of these sets with which a query returns a row. One that is costly or fails ends the looking. */
async function firstWithRows(clone: Clone, sql: string, sets: Cell[][]): Promise<Cell[] | undefined> {
  for (const params of sets.length > 1 ? sets : []) {
    try {
      const probe = `SELECT 1 FROM (${sql}\n) probed LIMIT 1`;
      if ((await explain(clone, probe, { params })).cost > MAX_PROBE_COST) break;
      if ((await rolledBack(clone, () => clone.query(probe, params))).rows.length > 0) return params;
    } catch (error) {
      if (error instanceof SqlError) break;
      throw error;
    }
  }
  return sets[0];
}

function distinct(sets: Cell[][]): Cell[][] {
  return [...new Map(sets.map((set) => [JSON.stringify(set), set])).values()];
}

/**
 * Up to `count` different sets of values for a statement's parameters, from the rows that are present: a typical
 * value first, then a common one and a rare one. A statement without parameters gets one empty set.
 * Call it outside any transaction.
 */
export async function sampleParams(clone: Clone, catalog: Catalog, sql: string, count: number): Promise<Cell[][]> {
  const tree = tryParse(sql);
  if (tree && paramCount(tree) === 0) return [[]];
  const types = (await clone.describe(sql)).params;
  const uses = tree ? paramUses(sql, tree, catalog) : new Map<number, ParamUse>();
  const paging = tree && pagingValues(tree);
  const sets = (await valuesFromRows(clone, uses, KINDS.slice(0, count).flatMap(nudged))).map((values) =>
    types.map(
      (type, i) => values.get(i + 1) ?? paging?.get(i + 1) ?? FALLBACKS.find(([name]) => name.test(type))?.[1] ?? null,
    ),
  );
  const mayFindNothing = tree && classify(tree) === 'SELECT' && tablesOf(tree, catalog).length > 1;
  const chosen: Cell[][] = [];
  for (let at = 0; at < sets.length; at += NUDGES.length) {
    const ofKind = distinct(sets.slice(at, at + (mayFindNothing ? NUDGES.length : 1)));
    chosen.push((await firstWithRows(clone, sql, ofKind)) ?? []);
  }
  return distinct(chosen);
}
