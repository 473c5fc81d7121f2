import { createHash } from 'node:crypto';
import { lexemeAt, nameOf, tokenize } from '../../../sql/dialects/sqlite/lexer.js';
import { forceForeignKeys, HASH, RAISE, withoutRollbacks } from '../../../sql/dialects/sqlite/own-sql.js';
import { applyEdits } from '../../../sql/text-edits.js';
import type { Result } from '../../engine.js';
import { failureOf } from './failures.js';
import { c, capi, oo1, textAt, wasm, type Database } from './library.js';
import type { Description, Failure, TypedStep } from './messages.js';
import { bind, columnsOf, paramNumbers, readResult } from './statement.js';

const OWNED_AND_RESIZABLE = 3;
const STEPS_BETWEEN_CHECKS = 20_000;
const HOUR_MS = 3_600_000;
const MAX_KEPT = 200;
/** They would lift a limit, outlast the clone, or leave it with no way to roll back. */
const IGNORED_PRAGMA = /^(\w+_heap_limit|max_page_count|journal_mode|locking_mode|temp_store\w*|threads)$/i;
const WRITES = ['insert', 'update', 'delete', 'replace', 'with'];
const NOTHING: Result = { columns: [], rows: [], count: null, ms: 0 };

const realNow = Date.now;
/** One statement runs at a time in this process, so its callbacks can share these. */
const running = { deadline: Infinity, mayAttach: '', now: realNow() };
// SQLite reads the clock anew for each statement, and two that are compared must see the same time.
Date.now = (): number => running.now;

const isLate = wasm.installFunction('i(p)', () => Number(performance.now() > running.deadline));
const authorise = wasm.installFunction('i(pipppp)', (_, action, first = 0, second) => {
  // VACUUM attaches a database with no name, which is no file. VACUUM INTO attaches its target.
  if (action === capi.SQLITE_ATTACH) return first && textAt(first) === running.mayAttach ? 0 : capi.SQLITE_DENY;
  return action === capi.SQLITE_PRAGMA && second && IGNORED_PRAGMA.test(textAt(first)) ? capi.SQLITE_IGNORE : 0;
});
const [statementOut, tailOut] = [wasm.alloc(4), wasm.alloc(4)];

/** The bindings refuse a Buffer. */
const plain = ({ buffer, byteOffset, length }: Uint8Array): Uint8Array => new Uint8Array(buffer, byteOffset, length);

function firstWord(sql: string): string {
  for (let at = 0; at < sql.length;) {
    const { kind, end } = lexemeAt(sql, at);
    if (kind === 'word') return sql.slice(at, end).toLowerCase();
    at = end;
  }
  return '';
}

/** 40 bits, so that the sum for a table of millions of rows does not overflow. */
function hashOf(_context: number, ...values: unknown[]): number {
  const texts = values.map((value) => `${typeof value}${String(value)}`);
  return createHash('md5').update(texts.join('\0')).digest().readUIntBE(0, 5);
}

interface Prepared {
  /** Zero for a text with only comments. */
  statement: number;
  text: string;
  rest: string;
}

/** A connection to a private database in memory. SQLite's WebAssembly build can reach no file of this machine. */
export class Session {
  private readonly connection: Database = new oo1.DB(':memory:');
  private readonly database = this.connection.pointer;
  /** The statements that the search runs again and again. */
  private readonly kept = new Map<string, Prepared>();
  /** The setting that a rollback puts back, once it has been forced inside a transaction. */
  private keysBeforeForcing: boolean | null = null;

  constructor(image: Uint8Array | null, maxBytes: number) {
    const { connection, database } = this;
    if (image?.length) {
      const [name, size] = [wasm.allocCString('main'), BigInt(image.length)];
      c.deserialize(database, name, wasm.allocFromTypedArray(plain(image)), size, size, OWNED_AND_RESIZABLE);
      wasm.dealloc(name);
    }
    connection.exec(`PRAGMA max_page_count = ${Math.ceil(maxBytes / 8192)}; PRAGMA foreign_keys = ON`);
    connection.createFunction(HASH, hashOf, { arity: -1, deterministic: true });
    connection.createFunction(
      RAISE,
      (_, message) => {
        throw new Error(String(message));
      },
      { arity: 1 },
    );
    // This build refuses "text" for a string, and most others take it.
    this.configure(capi.SQLITE_DBCONFIG_DQS_DML, true);
    this.configure(capi.SQLITE_DBCONFIG_DQS_DDL, true);
    c.set_authorizer(database, authorise, 0);
    c.progress_handler(database, STEPS_BETWEEN_CHECKS, isLate, 0);
  }

  /** Throws the failure that is a limit, with any transaction ended. */
  run(steps: TypedStep[], timeoutMs: number, maxRows = Infinity): (Result | Failure)[] {
    running.deadline = performance.now() + timeoutMs;
    try {
      return steps.map((step) => {
        const isOver = performance.now() > running.deadline;
        const outcome = isOver ? failureOf('interrupted', '', -1, true) : this.runStep(step, maxRows);
        if (!('kind' in outcome) || !['timeout', 'memory_limit', 'size_limit'].includes(outcome.kind)) return outcome;
        running.deadline = Infinity;
        this.runStep({ sql: 'ROLLBACK' }, 0);
        throw outcome;
      });
    } finally {
      running.deadline = Infinity;
    }
  }

  describe(sql: string): Description {
    const prepared = this.prepareOnly(sql);
    if ('kind' in prepared) throw prepared;
    const { statement } = prepared;
    const [paramCount, columns] = [Math.max(0, ...paramNumbers(statement)), columnsOf(statement, sql)];
    c.finalize(statement);
    return { paramCount, columns, namesAsText: sql.includes('"') ? this.namesAsText(sql) : [] };
  }

  /** The files are copies in this process's memory. Leaving WAL mode folds the log into the database. */
  attach(schema: string, bytes: Uint8Array, log: Uint8Array | null): void {
    const path = `/${schema}-${this.database}`;
    capi.sqlite3_js_posix_create_file(path, plain(bytes));
    capi.sqlite3_js_posix_create_file(`${path}-wal`, plain(log ?? new Uint8Array()));
    const own = new oo1.DB(path);
    try {
      own.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE');
    } finally {
      own.close();
    }
    running.mayAttach = `file:${path}?vfs=unix-none&mode=ro`;
    try {
      this.connection.exec(`ATTACH '${running.mayAttach}' AS ${schema}`);
    } finally {
      running.mayAttach = '';
    }
  }

  image(): Uint8Array {
    return capi.sqlite3_js_db_export(this.database);
  }

  close(): void {
    this.forgetKept();
    this.connection.close();
  }

  private configure(option: number, isOn: boolean): void {
    capi.sqlite3_db_config(this.database, option, Number(isOn), 0);
  }

  private forgetKept(): void {
    for (const { statement } of this.kept.values()) c.finalize(statement);
    this.kept.clear();
  }

  private failure(sql: string, started: boolean): Failure {
    return failureOf(textAt(c.errmsg(this.database)), sql, c.error_offset(this.database), started);
  }

  private prepare(sql: string): Prepared | Failure {
    if (sql.includes('\0')) return { message: 'the text holds a NUL character', kind: 'syntax', fields: {} };
    const start = wasm.allocCString(sql);
    try {
      if (c.prepare_v2(this.database, start, -1, statementOut, tailOut)) return this.failure(sql, false);
      const rest = textAt(wasm.peekPtr(tailOut));
      return { statement: wasm.peekPtr(statementOut), text: sql.slice(0, sql.length - rest.length), rest };
    } finally {
      wasm.dealloc(start);
    }
  }

  private prepareOnly(sql: string): Prepared | Failure {
    const prepared = this.prepare(sql);
    if ('kind' in prepared || !firstWord(prepared.rest)) return prepared;
    c.finalize(prepared.statement);
    return { message: 'there is more than one statement', kind: 'syntax', fields: {} };
  }

  /** The double-quoted names that match no column, found by refusing each in turn. */
  private namesAsText(sql: string): string[] {
    const found: string[] = [];
    this.configure(capi.SQLITE_DBCONFIG_DQS_DML, false);
    for (let text = sql; ;) {
      const outcome = this.prepare(text);
      if (!('kind' in outcome)) c.finalize(outcome.statement);
      const name = 'kind' in outcome ? outcome.fields.missing : undefined;
      if (name === undefined || found.includes(name)) break;
      found.push(name);
      const uses = tokenize(text).filter((token) => token.text.startsWith('"') && nameOf(token.text) === name);
      text = applyEdits(
        text,
        uses.map((token) => ({ ...token, text: "''" })),
      );
    }
    this.configure(capi.SQLITE_DBCONFIG_DQS_DML, true);
    return found;
  }

  private runStep({ sql, params, types = [] }: TypedStep, maxRows: number): Result | Failure {
    let outcome: Result | Failure = NOTHING;
    for (let left = withoutRollbacks(sql); left.trim() && !('kind' in outcome);) {
      if (c.get_autocommit(this.database)) running.now = Math.floor(realNow() / HOUR_MS) * HOUR_MS;
      const prepared: Prepared | Failure = params
        ? (this.kept.get(left) ?? this.prepareOnly(left))
        : this.prepare(left);
      if ('kind' in prepared) return prepared;
      const { statement, text, rest } = prepared;
      left = params ? '' : rest;
      if (!statement) continue;
      const word = firstWord(text);
      if (params) bind(statement, params, types);
      outcome = readResult(statement, text, maxRows) ?? this.failure(text, !['create', 'alter', 'drop'].includes(word));
      c.reset(statement);
      const isWrite = WRITES.includes(word) && !c.stmt_readonly(statement);
      if (isWrite && !('kind' in outcome)) outcome.count = c.changes(this.database);
      if (params && (word === 'select' || WRITES.includes(word))) this.keep(text + rest, prepared);
      else c.finalize(statement);
      this.followForcing(word, text);
    }
    return outcome;
  }

  private keep(sql: string, prepared: Prepared): void {
    if (this.kept.has(sql)) return;
    if (this.kept.size >= MAX_KEPT) this.forgetKept();
    this.kept.set(sql, prepared);
  }

  private followForcing(word: string, text: string): void {
    const forced = word === 'pragma' ? [true, false].find((on) => text.includes(forceForeignKeys(on))) : undefined;
    if (forced !== undefined) {
      const before = this.runStep({ sql: 'SELECT * FROM pragma_foreign_keys' }, 1);
      this.keysBeforeForcing ??= 'rows' in before && before.rows[0]?.[0] === '1';
      this.configure(capi.SQLITE_DBCONFIG_ENABLE_FKEY, forced);
    }
    if (this.keysBeforeForcing === null) return;
    if (word === 'rollback') this.configure(capi.SQLITE_DBCONFIG_ENABLE_FKEY, this.keysBeforeForcing);
    if (word === 'rollback' || c.get_autocommit(this.database)) this.keysBeforeForcing = null;
  }
}
