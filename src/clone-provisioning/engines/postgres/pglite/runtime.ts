import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { MEGABYTE } from '../../resources/engine-limits.js';
import { MemoryDisk, type EmscriptenFs } from './memory-disk.js';

type NativeFunction = (...args: number[]) => number;
type Natives = Record<string, NativeFunction>;

/** The parts of PGlite's Emscripten module that we use. */
export interface PostgresModule {
  HEAPU8: Uint8Array;
  FS: EmscriptenFs;
  callMain(args: string[]): number;
  addFunction(callback: NativeFunction, signature: string): number;
  stackSave(): number;
  stackRestore(pointer: number): void;
  stringToUTF8OnStack(text: string): number;
  UTF8ToString(address: number): string;
  _GetConfigOption(name: number, missingOk: number, restricted: number): number;
  _SetConfigOption(name: number, value: number, context: number, source: number): void;
  _malloc(bytes: number): number;
  _GetSessionUserId(): number;
  _pgl_set_rw_cbs(read: number, write: number): void;
  _pgl_setPGliteActive(active: number): void;
  _pgl_startPGlite(): void;
  _pgl_run_atexit_funcs(): void;
  _pgl_pq_flush(): void;
  _PostgresMainLoopOnce(): void;
  _PostgresMainLongJmp(): void;
  _PostgresSendReadyForQueryIfNecessary(): void;
}

declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Natives };
};

const LIBRARY_SPACE_BYTES = 4 * MEGABYTE;
const NOT_PERMITTED = -63;

/** Emscripten takes only WebAssembly functions as exports, so this passes one of ours through a tiny module. */
function asNative(f: (a: number, b: number) => number): NativeFunction {
  // (module (import "e" "f" (func (param i32 i32) (result i32))) (export "f" (func 0)))
  const bytes = Buffer.from('0061736d0100000001070160027f7f017f02070101650166000007050101660000', 'hex');
  return new WebAssembly.Instance(new WebAssembly.Module(bytes), { e: { f } }).exports.f as NativeFunction;
}

/**
 * One WebAssembly instance of PostgreSQL that can run any number of databases, one after another. Making an instance
 * and compiling its code is most of the cost of starting PGlite; putting its memory back as it was costs little.
 */
export class Runtime {
  module!: PostgresModule;
  disk!: MemoryDisk;
  private exports!: Natives;
  private pristine = new Uint8Array(0);
  private stackTop = 0;
  private freeLibrarySpace = { start: 0, end: 0 };
  private loadingLibrary = false;

  /** `read` and `write` are PostgreSQL's socket. Each takes an address and a length, and gives the bytes moved. */
  static async boot(read: NativeFunction, write: NativeFunction): Promise<Runtime> {
    const runtime = new Runtime();
    const instantiateWasm = runtime.instantiate.bind(runtime);
    const setup = async (_: unknown, options: object): Promise<object> => ({
      emscriptenOpts: { ...options, instantiateWasm },
    });
    const pglite = await PGlite.create({ noInitDb: true, extensions: { runtime: { name: 'runtime', setup } } });
    const module = (runtime.module = pglite.Module as unknown as PostgresModule);
    runtime.disk = new MemoryDisk(module.FS);
    module._pgl_set_rw_cbs(module.addFunction(read, 'ipi'), module.addFunction(write, 'ipi'));
    const start = module._malloc(LIBRARY_SPACE_BYTES);
    runtime.freeLibrarySpace = { start, end: start + LIBRARY_SPACE_BYTES };
    runtime.stackTop = module.stackSave();
    runtime.pristine = module.HEAPU8.slice(0, runtime.heapEnd());
    return runtime;
  }

  /** Puts the memory back as it was before any database ran. */
  rewind(): void {
    this.module.HEAPU8.fill(0, this.pristine.length, this.heapEnd()).set(this.pristine);
    this.module.stackRestore(this.stackTop);
  }

  private heapEnd(): number {
    return new DataView(this.module.HEAPU8.buffer).getUint32(this.exports.emscripten_get_sbrk_ptr?.() ?? 0, true);
  }

  private instantiate(imports: { env: Natives }, done: (instance: object, module: object) => void): object {
    this.adaptImports(imports.env);
    const folder = dirname(createRequire(import.meta.url).resolve('@electric-sql/pglite'));
    const module = new WebAssembly.Module(readFileSync(join(folder, 'pglite.wasm')));
    this.exports = new WebAssembly.Instance(module, imports).exports;
    const calloc = asNative((count, size) => this.calloc(count, size));
    done({ exports: { ...this.exports, calloc } }, module);
    return {};
  }

  private adaptImports(env: Natives): void {
    const wrap = (name: string, around: (run: () => number) => number): void => {
      const original = env[name] as NativeFunction;
      env[name] = Object.assign((...args: number[]) => around(() => original(...args)), original);
    };
    // Emscripten would turn a socket into a WebSocket of the host's.
    wrap('__syscall_socket', () => NOT_PERMITTED);
    // A timer could only fire between statements, and so at the wrong one.
    wrap('_setitimer_js', () => 0);
    wrap('_dlopen_js', (open) => this.loadLibrary(open));
    // PostgreSQL starts each segment of its log by renaming a file.
    wrap('__syscall_renameat', (rename) => {
      this.disk.dropOldLog();
      return rename();
    });
  }

  /** A library stays linked for good, so its variables live in a space of their own and join the pristine memory. */
  private loadLibrary(open: () => number): number {
    const { start } = this.freeLibrarySpace;
    this.loadingLibrary = true;
    try {
      return open();
    } finally {
      this.loadingLibrary = false;
      this.pristine.set(this.module.HEAPU8.subarray(start, this.freeLibrarySpace.start), start);
    }
  }

  private calloc(count: number, size: number): number {
    if (!this.loadingLibrary) return (this.exports.calloc as NativeFunction)(count, size);
    const { start, end } = this.freeLibrarySpace;
    if (start + count * size > end) throw new Error('too many libraries are loaded');
    this.freeLibrarySpace.start += count * size;
    return start;
  }
}
