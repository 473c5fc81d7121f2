import sqlite3InitModule from '@sqlite.org/sqlite-wasm';

type Constant = 'ATTACH' | 'PRAGMA' | 'DENY' | 'IGNORE' | `DBCONFIG_${'DQS_DML' | 'DQS_DDL' | 'ENABLE_FKEY'}`;
type Call = (...args: (number | bigint)[]) => number;

/** What is used of the makers' bindings. */
interface Library {
  capi: Record<`SQLITE_${Constant}`, number> & {
    sqlite3_db_config(database: number, option: number, value: number, result: number): number;
    sqlite3_js_db_export(database: number): Uint8Array;
    sqlite3_js_posix_create_file(name: string, bytes: Uint8Array): void;
  };
  wasm: {
    /** The C functions themselves. They cost a fraction of their wrappers, and the search makes millions of calls. */
    exports: Record<`sqlite3_${string}`, Call>;
    allocCString(text: string): number;
    allocFromTypedArray(bytes: Uint8Array): number;
    alloc(bytes: number): number;
    dealloc(pointer: number): void;
    cstrToJs(pointer: number): string | null;
    peekPtr(pointer: number): number;
    heap8u(): Uint8Array;
    installFunction(signature: string, call: (...args: number[]) => number): number;
  };
  oo1: {
    DB: new (name: string) => {
      pointer: number;
      exec(sql: string): void;
      close(): void;
      createFunction(name: string, call: (context: number, ...args: unknown[]) => unknown, options: object): void;
    };
  };
}

export const { capi, wasm, oo1 } = (await sqlite3InitModule()) as unknown as Library;

export type Database = InstanceType<Library['oo1']['DB']>;

const NAMES = [
  ...[
    'prepare_v2',
    'step',
    'reset',
    'finalize',
    'errmsg',
    'error_offset',
    'get_autocommit',
    'changes',
    'stmt_readonly',
  ],
  ...['bind_parameter_count', 'bind_parameter_name', 'bind_null', 'bind_int64', 'bind_double', 'bind_text'],
  ...['column_count', 'column_name', 'column_decltype', 'column_type', 'column_text', 'column_blob', 'column_bytes'],
  ...['column_double', 'set_authorizer', 'progress_handler', 'deserialize'],
] as const;

/** Such as `c.step`, for `sqlite3_step`. */
export const c = Object.fromEntries(NAMES.map((name) => [name, wasm.exports[`sqlite3_${name}`]])) as Record<
  (typeof NAMES)[number],
  Call
>;

export const [ROW, DONE] = [100, 101];
export const [INTEGER, FLOAT, TEXT, BLOB, NULL] = [1, 2, 3, 4, 5];

export function textAt(pointer: number): string {
  return wasm.cstrToJs(pointer) ?? '';
}
