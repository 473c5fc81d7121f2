import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { messageOf } from '../../../../schemas/user-error.js';
import { startChild } from '../../resources/child-process.js';
import type { SqlError } from '../../../engine.js';
import { Connection } from '../wire/connection.js';
import { frame } from '../wire/frames.js';
import { CONTROL, type Control } from './control.js';

/** Only the parts of PostgreSQL that run are compiled. */
export const LAZY_COMPILATION = ['--wasm-lazy-compilation', '--wasm-lazy-validation'];

const NODE_FLAGS = [
  ...LAZY_COMPILATION,
  // By default V8 optimizes code that only ran at start-up, which takes a core from a short review.
  '--wasm-tiering-budget=13000000',
  // Emscripten would run JavaScript that it finds in a library.
  '--disallow-code-generation-from-strings',
  // Enough that PostgreSQL's own depth check usually comes first. Windows gives a process too little for this.
  ...(process.platform === 'win32' ? [] : ['--stack-size=6000']),
];

/** Our end of one child process, which runs one database at a time. */
export class PgliteProcess {
  readonly connection: Connection;
  private readonly child = startChild(new URL('./pglite-child.js', import.meta.url), { nodeFlags: NODE_FLAGS });

  constructor() {
    const { stdin, stdout } = this.child.process;
    const stream = new Duplex({ read: () => {}, write: (chunk: Buffer, _, done) => void stdin.write(chunk, done) });
    stdout.on('data', (chunk) => stream.emit('data', chunk));
    void this.child.ended.then(() => stream.destroy());
    stream.on('close', () => this.child.process.kill('SIGKILL'));
    this.connection = new Connection(stream);
  }

  async control(control: Control): Promise<void> {
    try {
      await Promise.all([this.connection.expect(1), this.connection.send([frame(CONTROL, JSON.stringify(control))])]);
    } catch (error) {
      const { limit, stderr } = await this.child.ended;
      throw limit ?? new Error(`PGlite could not ${control.action} a database: ${messageOf(error)}\n${stderr}`.trim());
    }
  }

  /** An idle process doesn't keep ours alive, and leaves when it has grown large. */
  setIdle(idle: boolean): void {
    if (idle) void this.connection.send([frame(CONTROL, JSON.stringify({ action: 'rest' } satisfies Control))]);
    const { process: child } = this.child;
    for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])])
      handle[idle ? 'unref' : 'ref']();
  }

  /** Gives the limit that had already ended it, if one had. */
  async kill(): Promise<SqlError | null> {
    this.setIdle(false);
    this.connection.close();
    return (await this.child.ended).limit;
  }
}
