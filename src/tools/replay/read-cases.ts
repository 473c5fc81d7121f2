import { replayCaseSchema } from '../../schemas/replay.js';
import type { Cell } from '../../schemas/rows.js';
import { messageOf } from '../../schemas/user-error.js';
import { numberPlaceholders } from '../../sql/placeholders.js';
import type { Pair, Side } from '../../verify/run/pair.js';
import { arrayLiteral } from '../../verify/search/values/value.js';

/** A pair to compare, or why its line could not be read. */
export type Case = { id: string; pair: Pair; schema?: string } | { id: string; error: string };

const EXACT_DIGITS = 15;

/** Quotes the numbers that a JS number would round, so that a long id reaches the engine as it was written. */
function parseJson(text: string): unknown {
  const isLong = (token: string): boolean => !token.startsWith('"') && token.replace(/\D/g, '').length > EXACT_DIGITS;
  return JSON.parse(
    text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.]*(?:e[+-]?\d+)?/gi, (token) => (isLong(token) ? `"${token}"` : token)),
  );
}

function cellOf(value: unknown): Cell {
  if (value === null || value === undefined) return null;
  if (Array.isArray(value)) return arrayLiteral(value.map(cellOf));
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Statements with `$n` alone share one list of values, so only other styles carry their names. */
function sideOf(text: string): Side {
  const { sql, paramNames } = numberPlaceholders(text);
  return sql === text ? { sql } : { sql, paramNames };
}

function caseOf(value: unknown, fallbackId: string): Case {
  const given = (value as { id?: unknown } | null)?.id;
  const id = typeof given === 'string' || typeof given === 'number' ? String(given) : fallbackId;
  const parsed = replayCaseSchema.safeParse(value);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) =>
      path.length ? `${path.join('.')} ${message}` : 'it must be a JSON object',
    );
    return { id, error: `The case on ${fallbackId} can't be used: ${faults.join('; ')}.` };
  }
  const { baseline_sql, draft_sql, params, schema } = parsed.data;
  const pair: Pair = { before: sideOf(baseline_sql), after: sideOf(draft_sql) };
  const names = pair.before.paramNames ?? [];
  const missing =
    params && !Array.isArray(params) ? names.find((name) => name === null || !(name in params)) : undefined;
  if (missing !== undefined) return { id, error: `params has no value for ${missing ?? 'a positional parameter'}.` };
  const values = Array.isArray(params) ? params : params && names.map((name) => params[name ?? '']);
  if (values?.length) pair.params = values.map(cellOf);
  return { id, pair, ...(schema?.trim() && { schema }) };
}

/** The cases of a file with one JSON object to a line. A JSON array, or one object over several lines, will do too. */
export function readCases(text: string): Case[] {
  try {
    const whole = parseJson(text);
    if (Array.isArray(whole)) return whole.map((value, i) => caseOf(value, `item ${i + 1}`));
    if (text.trim().includes('\n')) return [caseOf(whole, 'line 1')];
  } catch {
    // More than one line of JSON is not JSON.
  }
  return text.split('\n').flatMap((line, i): Case[] => {
    const id = `line ${i + 1}`;
    try {
      // Files that were joined together may have a BOM at the start of any line.
      return line.trim() === '' ? [] : [caseOf(parseJson(line.trim()), id)];
    } catch (error) {
      return [{ id, error: `Line ${i + 1} is not JSON: ${messageOf(error)}` }];
    }
  });
}
