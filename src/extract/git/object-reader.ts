import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Socket } from 'node:net';
import { UserError } from '../../schemas/user-error.js';
import { MAX_FILE_BYTES } from '../limits.js';
import { spawnGit } from './run-git.js';

export interface GitObject {
  id: string;
  type: string;
  size: number;
  /** Empty when the object is past the size limit. */
  content: Buffer;
}

interface Request {
  name: string;
  resolve(found: GitObject | null): void;
  reject(error: Error): void;
}

const FOUND = /^([0-9a-f]{40,64}) (\w+) (\d+)$/;
const BAD_LINK = /^(?:symlink|dangling|loop|notdir) (\d+)$/;

/** Reads refs and files through one `git cat-file` process. Names go by standard input, so none is an option. */
export class ObjectReader {
  private child: ChildProcessWithoutNullStreams | null = null;
  private waiting: Request[] = [];
  private header = '';
  private body: { found: Omit<GitObject, 'content'> | null; left: number; chunks: Buffer[] } | null = null;

  constructor(private readonly cwd: string) {}

  /** Null when the name means nothing, or is a link that leaves the repository. */
  read(name: string): Promise<GitObject | null> {
    if (/[\0\n\r]/.test(name)) return Promise.resolve(null);
    return new Promise((resolve, reject) => this.send({ name, resolve, reject }));
  }

  close(): void {
    this.child?.stdin.end();
  }

  private send(request: Request): void {
    this.child ??= this.start();
    this.waiting.push(request);
    this.holdProcess(true);
    if (!this.child.stdin.writableEnded) this.child.stdin.write(`${request.name}\n`);
  }

  private start(): ChildProcessWithoutNullStreams {
    const child = spawnGit(this.cwd, ['cat-file', '--batch', '--follow-symlinks']);
    let stderr = '';
    child.stdout.on('data', (chunk: Buffer) => this.take(chunk));
    child.stderr.on('data', (chunk: Buffer) => (stderr += chunk.toString()));
    child.stdin.on('error', () => undefined);
    child.on('error', (error) => (stderr += error.message));
    child.on('close', (code) => {
      const unanswered = this.waiting;
      [this.child, this.waiting, this.header, this.body] = [null, [], '', null];
      // Git exits on some names, such as `@{upstream}` where there is none. The others can still be read.
      const fatal = code === 0 ? undefined : unanswered.shift();
      fatal?.reject(new UserError(`git cannot read ${fatal.name}: ${stderr.trim()}`, 'Check the name, and fetch it.'));
      for (const request of unanswered) this.send(request);
    });
    return child;
  }

  /** An idle reader must not keep Node running. */
  private holdProcess(hold: boolean): void {
    const { child } = this;
    for (const handle of child ? [child, child.stdout as Socket, child.stderr as Socket] : [])
      handle[hold ? 'ref' : 'unref']();
  }

  private take(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      if (this.body) {
        const part = chunk.subarray(at, at + this.body.left);
        const { found, chunks } = this.body;
        if (found && found.size <= MAX_FILE_BYTES) chunks.push(part);
        at += part.length;
        if ((this.body.left -= part.length) === 0)
          this.answer(found && { ...found, content: Buffer.concat(chunks).subarray(0, -1) });
        continue;
      }
      const end = chunk.indexOf('\n', at);
      this.header += chunk.toString('latin1', at, end < 0 ? chunk.length : end);
      if (end < 0) return;
      at = end + 1;
      const [, id, type = '', size = BAD_LINK.exec(this.header)?.[1]] = FOUND.exec(this.header) ?? [];
      if (size === undefined) this.answer(null);
      else this.body = { found: id ? { id, type, size: Number(size) } : null, left: Number(size) + 1, chunks: [] };
    }
  }

  private answer(found: GitObject | null): void {
    [this.header, this.body] = ['', null];
    this.waiting.shift()?.resolve(found);
    if (this.waiting.length === 0) this.holdProcess(false);
  }
}
