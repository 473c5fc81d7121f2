import { SqlError, type Clone } from '../../../clone-provisioning/engine.js';
import type { Row } from '../../../schemas/rows.js';
import { contentHash } from '../../../sql/fingerprint.js';
import { NEGATED } from '../../../sql/operators.js';
import { tokensOf } from '../../../sql/words.js';
import { queryEach } from '../aim/evaluate.js';
import type { TrialRunner } from '../trials/trial-runner.js';
import { readMeasures, type Gap, type Measure } from './measures.js';

/** What is wanted of one column of a probe: that its comparison with zero holds. */
interface Want {
  at: number;
  operator: string;
}

/** A query that measures some comparisons, and the results of them that are worth reaching. */
export interface Probe {
  sql: string;
  /** The names in its comparisons. */
  words: Set<string>;
  targets: Want[][];
}

/** A measure whose gaps are all numbers, and the conditions that are left to filter by. */
interface Measured {
  measure: Measure;
  gaps: Gap[];
  filters: string[];
}

const MAX_GAPS = 40;
/** What any unmet comparison costs, so that one on its boundary is not taken for met. */
const UNMET = 0.05;
const UNKNOWN = 8;

function holds(gap: number, operator: string): boolean {
  return operator.includes(gap < 0 ? '<' : gap > 0 ? '>' : '=');
}

function isPossible(target: Want[]): boolean {
  const fits = (sign: number, at: number): boolean => target.every((one) => one.at !== at || holds(sign, one.operator));
  return target.every(({ at }) => [-1, 0, 1].some((sign) => fits(sign, at)));
}

/** How far the nearest row is from a target, 0 on it, and the size of each gap that is left. */
export function distanceTo(target: Want[], rows: Row[]): { distance: number; gaps: number[] } {
  let nearest = { distance: Infinity, gaps: [] as number[] };
  for (const row of rows) {
    const gaps = target.flatMap(({ at, operator }) => {
      const gap = Number(row[at] ?? NaN);
      return Number.isFinite(gap) && holds(gap, operator) ? [] : Math.abs(gap);
    });
    const distance = gaps.reduce((sum, gap) => sum + UNMET + (Number.isFinite(gap) ? Math.log1p(gap) : UNKNOWN), 0);
    if (distance < nearest.distance) nearest = { distance, gaps: gaps.filter(Number.isFinite) };
  }
  return nearest;
}

async function measured(clone: Clone, measure: Measure, bind: (sql: string) => string): Promise<Measured> {
  const tried = measure.gaps.slice(0, MAX_GAPS);
  const results = await queryEach(
    clone,
    tried.map(({ sql }) => bind(measure.probe([sql], []))),
  );
  const gaps = tried.flatMap((gap, i) => {
    const result = results[i];
    const type = !result || result instanceof SqlError ? '' : (result.columns[0]?.type ?? '');
    if (type === 'interval') return { ...gap, sql: `extract(epoch FROM ${gap.sql})` };
    return /^(int\d|float\d|numeric)/.test(type) ? gap : [];
  });
  return { measure, gaps, filters: measure.terms.filter((term) => !gaps.some((gap) => gap.term === term)) };
}

/** `sides` holds the one measure, or the two statements' measures over the same rows. */
function probeOf(sides: Measured[], isChanged: (gap: Gap) => boolean, wantsRows: boolean): Probe[] {
  const columns = [...new Set(sides.flatMap(({ gaps }) => gaps.map(({ sql }) => sql)))];
  const want = (gap: Gap, operator = gap.operator): Want => ({ at: columns.indexOf(gap.sql), operator });
  const targets = sides.flatMap((side, i) => {
    const needed = side.gaps.filter(({ term }) => term);
    const passing = (but?: Gap): Want[] => needed.filter((gap) => gap !== but).map((gap) => want(gap));
    const refusals = (sides[1 - i]?.gaps ?? []).filter((gap) => gap.term && isChanged(gap));
    const edges = side.gaps.filter((gap) => isChanged(gap) && (sides.length === 1 || !gap.term));
    return [
      ...(wantsRows && needed.length > 0 ? [passing()] : []),
      ...refusals.map((gap) => [...passing(), want(gap, NEGATED[gap.operator])]),
      ...edges.map((gap) => [...passing(gap), want(gap, '=')]),
    ];
  });
  const distinct = [...new Map(targets.filter(isPossible).map((target) => [JSON.stringify(target), target])).values()];
  const sql = sides[0]?.measure.probe(columns, sides[0].filters);
  const words = new Set(tokensOf(columns));
  return sql && distinct.length > 0 ? [{ sql, words, targets: distinct }] : [];
}

/**
 * What to aim at: rows that one statement's comparisons let through and the other's refuse, and rows on the edge
 * of a comparison that only one makes. With `isStuck`, also any rows that pass. `bind` fills in the parameters.
 */
export async function findProbes(
  { clone, model }: TrialRunner,
  statements: string[],
  isStuck: boolean,
  bind: (sql: string) => string,
): Promise<Probe[]> {
  const generated = model.tables.flatMap(({ table }) =>
    table.columns.flatMap((one) => (one.generated ? one.name : [])),
  );
  const bySide = statements.map((sql) => readMeasures(sql, generated));
  const keys = bySide.map((measures) => new Set(measures.flatMap(({ gaps }) => gaps.map(({ key }) => key))));
  const isChanged = ({ key }: Gap): boolean => keys.some((side) => !side.has(key));
  const isHard = ({ gaps }: Measure): boolean =>
    gaps.some(({ isPlain }) => !isPlain) && (isStuck || gaps.some(isChanged));
  if (!bySide.flat().some(isHard)) return [];

  const alike = new Map<string, Measured[]>();
  for (const measure of bySide.flat()) {
    const one = await measured(clone, measure, bind);
    const key = contentHash([measure.over, ...one.filters].join(' '));
    if (one.gaps.length > 0) alike.set(key, [...(alike.get(key) ?? []), one].slice(0, 2));
  }
  return [...alike.values()]
    .filter((sides) => sides.some(({ gaps }) => gaps.some(({ isPlain }) => !isPlain)))
    .flatMap((sides) => probeOf(sides, isChanged, isStuck || !sides.some(({ gaps }) => gaps.some(isChanged))));
}
