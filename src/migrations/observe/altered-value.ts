import { quoteLiteral, quoteName } from '../../sql/quote.js';
import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';

export interface Conversion {
  column: string;
  from: string;
  to: string;
  /** An explicit cast cuts text short where an implicit one fails. */
  explicit: boolean;
  /** The table's CHECK expressions, which rule some values out. */
  checks: string[];
}

export interface AlteredValue {
  before: string;
  after: string | null;
  /** Another value that ends up the same. */
  other?: string;
}

const NUMBERS = ['0.123456789012345', '1.55', '2', '16777217', '9007199254740993'];
const MOMENTS = ['2024-03-05 14:30:15.123456'];

/** Values that use all of a type's precision. Conversions that only respell a value, as json to jsonb, get none. */
function probesFor({ from, to }: Conversion): string[] {
  if (/^(numeric|real|double|smallint|integer|bigint|money)/.test(from)) return NUMBERS;
  if (from.startsWith('timestamp')) return MOMENTS;
  if (from.startsWith('time')) return ['14:30:15.123456'];
  if (from.startsWith('interval')) return ['1 month 2 days 03:04:05.123456'];
  const limit = Number(/^character(?: varying)?\((\d+)\)$/.exec(to)?.[1]);
  return /^(text|character)/.test(from) && limit < 10_000 ? [''.padEnd(limit + 1, 'abcdefghij')] : [];
}

/** A value that the column could hold, and that comes out of the conversion changed, with no error. */
export async function findAlteredValue(clone: Clone, conversion: Conversion): Promise<AlteredValue | null> {
  const { from, to, explicit, checks } = conversion;
  const column = quoteName(conversion.column);
  for (const probe of probesFor(conversion)) {
    const stored = `${quoteLiteral(probe)}::${/^(smallint|integer|bigint)/.test(from) ? 'numeric::' : ''}${from}`;
    const create = `CREATE TEMP TABLE querydoc_probe AS SELECT ${stored} AS ${column}, ${stored} AS querydoc_original`;
    // A check over other columns can't be tried here; it fails and is passed over.
    const verdicts = await clone.batch(
      checks.map((check) => ({ sql: `SELECT ${check} FROM (SELECT ${stored} AS ${column}) probe`, params: [] })),
    );
    if (verdicts.some((verdict) => !(verdict instanceof SqlError) && verdict.rows[0]?.[0] === 'f')) continue;
    const results = await rolledBack(clone, () =>
      clone.batch([
        { sql: create },
        { sql: `ALTER TABLE querydoc_probe ALTER ${column} TYPE ${to} ${explicit ? `USING ${column}::${to}` : ''}` },
        { sql: `SELECT querydoc_original, ${column} FROM querydoc_probe WHERE ${roundTrip(column, conversion)}` },
      ]),
    );
    const found = results.at(-1);
    const [before, after] = found instanceof SqlError ? [] : (found?.rows[0] ?? []);
    if (before && after) return { before, after };
  }
  return null;
}

/** A time of day can't be cast back to a timestamp, which is a loss in itself. */
function roundTrip(column: string, { from, to }: Conversion): string {
  const losesDate = from.startsWith('timestamp') && /^time\b/.test(to);
  return losesDate ? 'true' : `${column}::${from} <> querydoc_original`;
}
