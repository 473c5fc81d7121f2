import type { Cell } from '../../../schemas/rows.js';
import { boundNumber, shortTypeName } from '../../../sql/dialects/sqlite/affinity.js';
import { foldName } from '../../../sql/dialects/sqlite/lexer.js';
import type { Result, ResultColumn } from '../../engine.js';
import { BLOB, c, DONE, FLOAT, INTEGER, NULL, ROW, textAt, wasm } from './library.js';

const COPY_IT = -1;
const MAX_INTEGER = 2n ** 63n - 1n;

function bytesAt(pointer: number, length: number): Buffer {
  return Buffer.from(wasm.heap8u().buffer, pointer, length);
}

function cellOf(statement: number, column: number, storage: number): Cell {
  if (storage === NULL) return null;
  if (storage === FLOAT) {
    const value = c.column_double(statement, column);
    return Number.isInteger(value) && Math.abs(value) < 1e15 ? value.toFixed(1) : String(value);
  }
  const pointer = (storage === BLOB ? c.column_blob : c.column_text)(statement, column);
  const bytes = bytesAt(pointer, c.column_bytes(statement, column));
  return storage === BLOB ? `x'${bytes.toString('hex')}'` : bytes.toString();
}

/** A column has no type of its own, so it gets that of the values that it held. Each storage class is a bit. */
function typeOfValues(classes: number): string | undefined {
  const held = classes & ~(1 << NULL);
  if (held === 0) return undefined;
  if (held === 1 << INTEGER) return 'int8';
  return (held & ~(1 << INTEGER)) === 1 << FLOAT ? 'float8' : 'text';
}

export function columnsOf(statement: number, sql: string): ResultColumn[] {
  return Array.from({ length: c.column_count(statement) }, (_, column) => {
    const [name, declared] = [c.column_name, c.column_decltype].map((read) => textAt(read(statement, column))) as [
      string,
      string,
    ];
    // SQLite promises no name for an expression without AS. It gives its text, which a new layout would change.
    const isExpression =
      !declared &&
      /\W/.test(name) &&
      !['""', '``', '[]', "''"].some(([open, close]) => sql.includes(`${open}${name}${close}`));
    const shown = isExpression ? (/^\w+(?=\s*\()/.exec(name)?.[0] ?? '?column?') : name;
    return { name: isExpression ? foldName(shown) : shown, type: declared ? shortTypeName(declared) : 'unknown' };
  });
}

/** Its parameters are `$1, $2, …`, which are names to SQLite. This gives the number of each in turn. */
export function paramNumbers(statement: number): number[] {
  return Array.from(
    { length: c.bind_parameter_count(statement) },
    (_, i) => parseInt(textAt(c.bind_parameter_name(statement, i + 1)).slice(1)) || i + 1,
  );
}

export function bind(statement: number, params: Cell[], types: string[]): void {
  paramNumbers(statement).forEach((number, i) => {
    const value = params[number - 1] ?? null;
    if (value === null) return c.bind_null(statement, i + 1);
    const bound = boundNumber(value, types[number - 1] ?? 'unknown');
    if (bound !== null) {
      const whole = /^-?\d+$/.test(bound) ? BigInt(bound) : null;
      if (whole !== null && whole <= MAX_INTEGER && whole >= -MAX_INTEGER - 1n)
        return c.bind_int64(statement, i + 1, whole);
      return c.bind_double(statement, i + 1, Number(bound));
    }
    const text = wasm.allocCString(value);
    c.bind_text(statement, i + 1, text, Buffer.byteLength(value), COPY_IT);
    return wasm.dealloc(text);
  });
}

/** Runs a statement to its end. Null when it fails, and the connection then has the error. */
export function readResult(statement: number, sql: string, maxRows: number): Result | null {
  const started = performance.now();
  const rows: Result['rows'] = [];
  const classes: number[] = [];
  let [count, code] = [0, c.step(statement)];
  // The first step may prepare it anew, for a schema that has changed.
  const width = c.column_count(statement);
  for (; code === ROW; code = c.step(statement)) {
    if (count++ >= maxRows) continue;
    const row: Cell[] = [];
    for (let column = 0; column < width; column++) {
      const storage = c.column_type(statement, column);
      classes[column] = (classes[column] ?? 0) | (1 << storage);
      row.push(cellOf(statement, column, storage));
    }
    rows.push(row);
  }
  if (code !== DONE) return null;
  const ms = performance.now() - started;
  const columns = columnsOf(statement, sql).map(({ name, type }, i) => ({
    name,
    type: typeOfValues(classes[i] ?? 0) ?? type,
  }));
  return { columns, rows, count: width > 0 ? count : null, ms };
}
