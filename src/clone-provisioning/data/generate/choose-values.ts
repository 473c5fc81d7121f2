import type { Column } from '../../../sql/catalog.js';
import { quoteLiteral, quoteName } from '../../../sql/quote.js';
import { SqlError, type Clone } from '../../engine.js';
import type { ColumnBrief } from './column-brief.js';
import { candidateValues, castTo, soughtValues, withSought } from './column-values.js';
import { series } from './dice.js';
import type { Check } from './table-rules.js';
import { isKnownType } from './type-values.js';
import { spelling } from '../../../sql/spelling.js';

const SAMPLE = 50;

/** How many rows each query counts; -1 where the engine refuses it. */
async function counts(clone: Clone, queries: string[]): Promise<number[]> {
  const results = queries.length > 0 ? await clone.batch(queries.map((sql) => ({ sql }))) : [];
  return results.map((result) => (result instanceof SqlError ? -1 : Number(result.rows[0]?.[0])));
}

function passing(column: Column, value: string, rows: number, checks: Check[]): string {
  const name = quoteName(column.name);
  const filter = checks.map(({ sql }) => ` AND (${sql}) IS NOT FALSE`).join('');
  return `SELECT count(${name}) FROM (SELECT ${value} AS ${name} FROM ${series(1, rows)} ${spelling().unmerged}) AS r WHERE true${filter}`;
}

/** SQL for a column's values that its own CHECKs pass, as tried in the engine. Null when none was found. */
export async function chooseValues(clone: Clone, brief: ColumnBrief, checks: Check[]): Promise<string | null> {
  const { column } = brief;
  const own = checks.filter(({ columns }) => columns.length === 1 && columns[0] === column.name);
  const accepted = async (values: string[]): Promise<string[]> => {
    const found = await counts(
      clone,
      values.map((value) => passing(column, castTo(column, quoteLiteral(value)), 1, own)),
    );
    return values.filter((_, i) => found[i] === 1);
  };
  const named = brief.rules.filter(({ kind }) => kind === 'equals' || kind === 'contains');
  const candidates = candidateValues(brief, await accepted(soughtValues(brief, named)));
  let [best, most] = [candidates[0] ?? null, 0];
  if (own.length > 0 || !isKnownType(column) || column.isArray) {
    best = null;
    for (const candidate of candidates) {
      const [count = 0] = await counts(clone, [passing(column, candidate, SAMPLE, own)]);
      if (count > most) [best, most] = [candidate, count];
      if (most >= SAMPLE * 0.9) break;
    }
  }
  return best && withSought(brief, best, await accepted(soughtValues(brief, brief.aims)));
}
