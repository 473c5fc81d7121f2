import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import type { ErrorKind } from '../../sql/dialects/standard/error-kinds.js';
import { tokenize } from '../../sql/parse.js';
import { applyEdits } from '../../sql/text-edits.js';

const UNTYPED: ErrorKind[] = ['untyped_parameter', 'ambiguous_function'];
const MISTYPED: ErrorKind[] = ['missing_function', 'missing_operator', 'type_mismatch'];
const TYPES = [
  'text',
  'int4',
  'timestamptz',
  'boolean',
  'uuid',
  'interval',
  'jsonb',
  'text[]',
  'int8[]',
  'uuid[]',
  'jsonb[]',
];
const NEAREST = 3;

function withCasts(sql: string, casts: Map<string, string>): string {
  const params = tokenize(sql).filter(({ text }) => casts.has(text));
  return applyEdits(
    sql,
    params.map(({ start, end, text }) => ({ start, end, text: `${text}::${casts.get(text)}` })),
  );
}

async function failure(clone: Clone, sql: string): Promise<SqlError | null> {
  try {
    await clone.describe(sql);
    return null;
  } catch (error) {
    if (error instanceof SqlError) return error;
    throw error;
  }
}

/** The parameter that the error names, or else those nearest to where it points. */
function suspects(sql: string, error: SqlError): string[] {
  const named = /\$\d+/.exec(error.message);
  if (named) return [named[0]];
  const distance = ({ start }: { start: number }): number => Math.abs(start - (error.fields.position ?? 0));
  const params = tokenize(sql).filter(({ kind }) => kind === 'param');
  return [...new Set(params.sort((a, b) => distance(a) - distance(b)).map(({ text }) => text))].slice(0, NEAREST);
}

/** Where an error points, counted so that added casts don't move it: by the parameters before it, and its own word. */
function placeOf(sql: string, { fields }: SqlError): string {
  const tokens = tokenize(sql).filter(({ start }) => start < (fields.position ?? 0));
  return `${tokens.filter(({ kind }) => kind === 'param').length} ${tokens.at(-1)?.text}`;
}

async function search(
  clone: Clone,
  sql: string,
  casts: Map<string, string>,
  error: SqlError,
  tries: { left: number },
): Promise<string | null> {
  if (!error.is(...UNTYPED, ...MISTYPED, 'wrong_type')) return null;
  const place = placeOf(withCasts(sql, casts), error);
  for (const param of suspects(withCasts(sql, casts), error).filter((one) => !casts.has(one) && sql.includes(one))) {
    for (const type of TYPES) {
      if (tries.left-- <= 0) return null;
      const more = new Map(casts).set(param, type);
      const next = await failure(clone, withCasts(sql, more));
      // No cast causes a missing name, so one that leads to it has cured what came before.
      if (!next || next.is('missing_column', 'missing_table')) return withCasts(sql, more);
      // A mismatch in the same place says only that this was the wrong type.
      const isWrongType = next.is(...MISTYPED) && placeOf(withCasts(sql, more), next) === place;
      const found = !isWrongType && (await search(clone, sql, more, next, tries));
      if (found) return found;
    }
  }
  return null;
}

/**
 * Most drivers send each parameter's type, so `$1 IS NULL` is fine for them though the engine can't infer it.
 * Gives the statement with casts that make it valid or show its real fault, or null when no cast helps.
 */
export async function withParamTypes(clone: Clone, sql: string): Promise<string | null> {
  const error = await failure(clone, sql);
  return error && search(clone, sql, new Map(), error, { left: 200 });
}

/** A driver that sends its parameters' types may never meet this error. */
export function lacksParamTypes({ kind, message }: SqlError, sql: string): boolean {
  return UNTYPED.includes(kind) && sql.includes(/\$\d+/.exec(message)?.[0] ?? '$1');
}
