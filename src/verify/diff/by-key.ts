import type { Clone, ResultColumn } from '../../clone-provisioning/engine.js';
import type { KeyedDiff } from '../../schemas/model.js';
import { spelling } from '../../sql/spelling.js';
import { familyOf } from './cells.js';

const FLOAT_DIGITS = 9;
const EXACT_DIGITS = 15;

/** Column `at` as a text that is equal for equal values, though the two sides' types may differ. */
function comparable({ dialect }: Clone, at: number, types: string[]): string {
  const families = types.map(familyOf);
  const name = `c${at}`;
  const isNumber = families.every((family) => family === 'exact' || family === 'float');
  if (isNumber && families.includes('float')) return `CAST(${dialect.roundToDigits(name, FLOAT_DIGITS)} AS text)`;
  if (isNumber && types.includes('numeric')) return `CAST(${dialect.roundToDigits(name, EXACT_DIGITS)} AS text)`;
  return `CAST(${families.every((family) => family === 'moment') ? `CAST(${name} AS timestamptz)` : name} AS text)`;
}

function placesOf(key: string[], columns: ResultColumn[]): number[] {
  return key.map((part) =>
    columns.findIndex(({ name }) => name.toLowerCase() === part.replaceAll('"', '').toLowerCase()),
  );
}

/**
 * Counts the rows that two queries add, remove and change. They are matched by the first of `keys` that both have,
 * or else by the first column if that is unique before. With no key, a changed row is one removed and one added.
 */
export async function diffByKey(
  clone: Clone,
  before: string,
  after: string,
  keys: string[][],
): Promise<KeyedDiff | null> {
  const [{ columns: old }, { columns }] = [await clone.describe(before), await clone.describe(after)];
  if (old.length !== columns.length) return null;
  const all = columns.map((_, at) => at);
  const names = (places: number[]): string => places.map((at) => `c${at}`).join(', ');
  const texts = all.map((at) => `${comparable(clone, at, [old[at]?.type ?? '', columns[at]?.type ?? ''])} AS c${at}`);
  const asTexts = (sql: string): string =>
    `(SELECT ${texts.join(', ')} FROM ${spelling().named(sql, 'side', names(all))}) AS texts`;
  const isFirstUnique = async (): Promise<boolean> =>
    (await clone.query(`SELECT count(*) - count(DISTINCT c0) FROM ${asTexts(before)}`)).rows[0]?.[0] === '0';
  const key =
    keys.map((one) => placesOf(one, columns)).find((places) => !places.includes(-1)) ??
    ((await isFirstUnique()) ? [0] : null);
  const matched = names(key ?? all);
  const others = key ? all.filter((at) => !key.includes(at)) : [];

  // Rows that share a key are paired in order, so that a repeated one counts as added.
  const side = (sql: string, isNew: number): string =>
    `SELECT *, ${isNew} AS is_new, row_number() OVER (PARTITION BY ${matched} ORDER BY ${names(all)}) AS n FROM ${asTexts(sql)}`;
  const valueOn = (at: number, isNew: number): string => `max(CASE WHEN is_new = ${isNew} THEN c${at} END)`;
  const flags = others.map((at) => `, count(*) = 2 AND ${valueOn(at, 0)} IS DISTINCT FROM ${valueOn(at, 1)} AS d${at}`);
  const tests = [
    'has_old = 0',
    'has_new = 0',
    'has_old = has_new',
    others.map((at) => `d${at}`).join(' OR ') || 'false',
    ...others.map((at) => `d${at}`),
  ];
  const { rows } = await clone.query(`
    SELECT ${tests.map((test) => `count(CASE WHEN ${test} THEN 1 END)`).join(', ')}
    FROM (SELECT 1 - min(is_new) AS has_old, max(is_new) AS has_new${flags.join('')}
          FROM (${side(before, 0)} UNION ALL ${side(after, 1)}) AS both_sides GROUP BY ${matched}, n) AS pairs`);
  const [added = 0, removed = 0, kept = 0, changed = 0, ...counts] = (rows[0] ?? []).map(Number);
  const nameAt = (at: number): string => columns[at]?.name ?? '';
  return {
    key: key?.map(nameAt) ?? null,
    rows_before: kept + removed,
    rows_after: kept + added,
    added,
    removed,
    changed,
    columns: others.flatMap((at, i) =>
      counts[i] ? { name: nameAt(at), changed: counts[i], share: counts[i] / kept } : [],
    ),
  };
}
