import type { Cell } from '../../../schemas/rows.js';
import { UserError } from '../../../schemas/user-error.js';
import type { Column } from '../../../sql/catalog.js';
import { shown } from '../loading/data-errors.js';
import { orderShownBy, plainDate, plainTime, type DateOrder } from './date-spelling.js';
import { bareNumber, EITHER_WAY, markShownBy, plainNumber, type DecimalMark } from './number-spelling.js';
import type { CsvRecord } from './records.js';

export type CellKind = 'integer' | 'decimal' | 'date' | 'time' | 'boolean' | 'enum' | 'text' | 'other';

/** How one file spells what could be read in two ways. Undefined until it was looked for; null when nothing shows it. */
export interface Spelling {
  order?: DateOrder | null;
  mark?: DecimalMark | null;
}

/** Gives undefined for a cell that can't be read without knowing more of the file's spelling. */
export type CellReader = (field: string, quoted: boolean) => Cell | undefined;

export const NO_VALUE = /^(|\\N|null|n\/?a|#N\/A|none|nil|-)$/i;
const KINDS: [RegExp, CellKind][] = [
  [/^int(2|4|8|16)$/, 'integer'],
  [/^(numeric|float[48]|money)$/, 'decimal'],
  [/^(date|timestamp|timestamptz)$/, 'date'],
  [/^time(tz)?$/, 'time'],
  [/^bool$/, 'boolean'],
  [/^(text|varchar|bpchar|citext|name|char)$/, 'text'],
];
const [TRUE, FALSE] = [
  /^(t|true|y|yes|on|1|1\.0|ja|wahr|oui|vrai|s[ií]|verdadero)$/i,
  /^(f|false|n|no|off|0|0\.0|nein|falsch|non|faux|falso)$/i,
];

export function kindOf(column: Column): CellKind {
  if (column.isArray) return 'other';
  return column.enumValues ? 'enum' : (KINDS.find(([pattern]) => pattern.test(column.baseType))?.[1] ?? 'other');
}

function readNumber(text: string, kind: CellKind, { mark }: Spelling): string | undefined {
  const { digits } = bareNumber(text);
  let known = mark ?? null;
  if (EITHER_WAY.test(digits) && !known) {
    if (mark === undefined) return undefined;
    const hasDot = digits.includes('.');
    // A whole number has no fraction, so its mark parts thousands. Only 1.000 may still be 1.
    if (kind === 'integer' && hasDot && digits.endsWith('000')) return undefined;
    known = kind === 'integer' ? (hasDot ? ',' : '.') : hasDot ? '.' : null;
  }
  const plain = plainNumber(text, known) ?? undefined;
  // DuckDB would round a fraction where PostgreSQL refuses it.
  if (kind === 'integer' && /^-?\d*\.\d*[1-9]\d*$/.test(plain ?? '')) return undefined;
  return kind === 'integer' ? plain?.replace(/\.0*$/, '') : plain;
}

function readTyped(column: Column, spelling: Spelling): (text: string) => string | undefined {
  const kind = kindOf(column);
  switch (kind) {
    case 'integer':
    case 'decimal':
      return (text) => readNumber(text, kind, spelling);
    case 'date':
      // One file has one order, so it is settled before any date that could show another is read.
      return (text) =>
        spelling.order === undefined && orderShownBy(text)
          ? undefined
          : (plainDate(text, spelling.order ?? null) ?? undefined);
    case 'time':
      return plainTime;
    case 'boolean':
      return (text) => (TRUE.test(text) ? 'true' : FALSE.test(text) ? 'false' : text);
    case 'enum':
      return (text) => column.enumValues?.find((label) => label.toLowerCase() === text.toLowerCase()) ?? text;
    default:
      return (text) => text;
  }
}

/** What needs no change, so that a tidy file costs one test for each cell. */
const TIDY: Partial<Record<CellKind, RegExp>> = {
  integer: /^-?\d+$/,
  decimal: /^-?(\d+(\.(\d\d?|\d{4,}))?|(0|\d{4,})\.\d+)$/,
  date: /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d[\d.:+Z-]*)?$/,
  boolean: /^(t|f|true|false)$/,
};

export function cellReader(column: Column, spelling: Spelling): CellReader {
  const kind = kindOf(column);
  if (kind === 'text')
    return (field, quoted) => {
      const isNull = !quoted && (field === '\\N' || (!column.notNull && (field === '' || field === 'NULL')));
      return isNull ? null : field;
    };
  const [tidy, read] = [TIDY[kind], readTyped(column, spelling)];
  const isJson = column.baseType.startsWith('json');
  return (field) => {
    if (tidy?.test(field) || column.enumValues?.includes(field) || (isJson && field === 'null')) return field;
    const text = field.trim();
    return NO_VALUE.test(text) ? null : read(text);
  };
}

/** Reads on until some date or number of the file shows how all are spelled. */
export async function findSpelling(
  runs: AsyncIterable<CsvRecord[]>,
  kinds: (CellKind | null)[],
  wanted: keyof Spelling,
): Promise<Spelling> {
  const places = kinds.flatMap((kind, at) =>
    (wanted === 'order' ? kind === 'date' : kind === 'integer' || kind === 'decimal') ? [at] : [],
  );
  const shownBy = wanted === 'order' ? orderShownBy : markShownBy;
  for await (const records of runs)
    for (const { fields } of records)
      for (const at of places) {
        const found = shownBy(fields[at]?.trim() ?? '');
        if (found) return { [wanted]: found };
      }
  return { [wanted]: null };
}

export function unreadable(place: string, column: Column, field: string): UserError {
  if (kindOf(column) === 'integer' && !field.trim().endsWith('000'))
    return new UserError(
      `${place}: ${shown(field)} does not fit the column ${column.name}, which holds whole numbers.`,
      'Correct the value.',
    );
  const start = `${place}: ${shown(field)} in the column ${column.name} can be read in two ways:`;
  if (kindOf(column) === 'date')
    return new UserError(
      `${start} day first or month first. No date in the file has a day above 12 to show which.`,
      'Write the dates as YYYY-MM-DD.',
    );
  return new UserError(
    `${start} its mark may part thousands or start a fraction. No other number in the file shows which.`,
    'Write the numbers with no thousands separator, and a dot before the fraction.',
  );
}
