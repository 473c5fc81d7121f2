import { CLONE_SETTINGS } from '../wire/session-settings.js';
import { ENGINE_TIME, frame } from '../wire/frames.js';
import { SESSION_ROLE } from './control.js';
import { forgetSuperuserLogin } from './drop-privileges.js';
import { readImage, writeImage, type Files } from './image.js';
import { DATA_FOLDER } from './memory-disk.js';
import type { ParentPipe } from './parent-pipe.js';
import { Runtime } from './runtime.js';

// The exit codes with which PGlite leaves PostgreSQL's main loop.
const STARTED = 99;
const SQL_ERROR = 100;

// PostgreSQL's numbers for a setting that a session makes with SET.
const PGC_USERSET = 6;
const PGC_S_SESSION = 13;

const ENDS_REQUEST = ['Q', 'S'].map((type) => type.charCodeAt(0));

const SETTINGS = {
  ...CLONE_SETTINGS,
  exit_on_error: 'off',
  io_method: 'sync',
  max_worker_processes: '0',
  max_parallel_workers: '0',
  max_connections: '1',
  superuser_reserved_connections: '0',
  max_locks_per_transaction: '1024',
  // PostgreSQL opens this many files at each start, to see whether it can.
  max_files_per_process: '100',
  // Low enough that PostgreSQL's own check usually comes before V8 runs out of stack, which ends the process.
  max_stack_depth: '500kB',
  shared_buffers: '32MB',
  wal_level: 'minimal',
  max_wal_senders: '0',
  wal_init_zero: 'off',
  wal_recycle: 'off',
  full_page_writes: 'off',
  log_min_messages: 'panic',
};

/** The database that a child is running now. */
export class Database {
  private runtime!: Runtime;
  private readonly base: Files = new Map();
  private basePath: string | null = null;
  private unread: Uint8Array = new Uint8Array(0);
  private quiet = false;
  private busyMs = 0;

  private constructor(private readonly pipe: ParentPipe) {}

  static async boot(pipe: ParentPipe): Promise<Database> {
    const database = new Database(pipe);
    database.runtime = await Runtime.boot(database.read.bind(database), database.write.bind(database));
    return database;
  }

  load(basePath: string, imagePath: string | null, searchPath: string): void {
    const { module, disk } = this.runtime;
    if (this.basePath) this.runtime.rewind();
    else this.install(basePath);
    if (basePath !== this.basePath) throw new Error('this process holds another empty database');
    disk.reset(imagePath ? readImage(imagePath, this.base) : this.base, this.base);
    const settings = Object.entries({ ...SETTINGS, search_path: searchPath }).flatMap(([name, value]) => [
      '-c',
      `${name}=${value}`,
    ]);
    this.quietly(() => {
      module._pgl_setPGliteActive(1);
      if (module.callMain(['--single', '-F', '-j', ...settings, '-D', DATA_FOLDER, 'postgres']) !== STARTED) {
        throw new Error('PostgreSQL did not start');
      }
      module._pgl_startPGlite();
      this.run(frame('Q', `SET SESSION AUTHORIZATION ${SESSION_ROLE}; SET ROLE ${SESSION_ROLE}\0`));
    });
    forgetSuperuserLogin(module);
  }

  save(imagePath: string, label: unknown): void {
    const { module, disk } = this.runtime;
    this.quietly(() => {
      module._pgl_setPGliteActive(0);
      module._pgl_run_atexit_funcs();
    });
    writeImage(imagePath, disk.dataFiles(), this.base, label);
  }

  /** Gives PostgreSQL one message. Whatever this throws, the instance has crashed. */
  run(message: Uint8Array): void {
    const { module } = this.runtime;
    const stack = module.stackSave();
    const started = performance.now();
    this.unread = message;
    try {
      module._PostgresMainLoopOnce();
    } catch (error) {
      if ((error as { status?: number }).status !== SQL_ERROR) throw error;
      module.stackRestore(stack);
      module._PostgresMainLongJmp();
    }
    this.busyMs += performance.now() - started;
    if (ENDS_REQUEST.includes(message[0] ?? 0)) {
      this.keepUtf8();
      this.reportTime();
    }
    module._PostgresSendReadyForQueryIfNecessary();
  }

  /** PGlite is built without the code that converts encodings, and crashes when a script asks for another one. */
  private keepUtf8(): void {
    const { module } = this.runtime;
    const stack = module.stackSave();
    const name = module.stringToUTF8OnStack('client_encoding');
    if (module.UTF8ToString(module._GetConfigOption(name, 0, 0)) !== 'UTF8') {
      module._SetConfigOption(name, module.stringToUTF8OnStack('UTF8'), PGC_USERSET, PGC_S_SESSION);
    }
    module.stackRestore(stack);
  }

  private reportTime(): void {
    this.runtime.module._pgl_pq_flush();
    const time = Buffer.alloc(8);
    time.writeDoubleBE(this.busyMs);
    if (!this.quiet) this.pipe.write(frame(ENGINE_TIME, time));
    this.busyMs = 0;
  }

  /** Puts the extensions in place, and keeps the files of the empty database. */
  private install(basePath: string): void {
    this.basePath = basePath;
    for (const [path, bytes] of readImage(basePath, new Map())) {
      if (path.startsWith(DATA_FOLDER)) this.base.set(path, bytes);
      else this.runtime.disk.add(path, bytes);
    }
  }

  private quietly(work: () => void): void {
    this.quiet = true;
    work();
    this.quiet = false;
  }

  private read(address: number, room: number): number {
    if (this.unread.length === 0) this.unread = this.pipe.next();
    const part = this.unread.subarray(0, room);
    this.runtime.module.HEAPU8.set(part, address);
    this.unread = this.unread.subarray(part.length);
    return part.length;
  }

  private write(address: number, length: number): number {
    if (!this.quiet) this.pipe.write(this.runtime.module.HEAPU8.subarray(address, address + length));
    return length;
  }
}
