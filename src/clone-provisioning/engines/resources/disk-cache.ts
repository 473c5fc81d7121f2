import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { homePath } from '../../../schemas/home.js';
import { MEGABYTE } from './engine-limits.js';
import { sweepTemporaryFolders, temporaryFolder, type TemporaryFolder } from './temporary-folder.js';

const MAX_BYTES = 2048 * MEGABYTE;
const MAX_FILES = 2000;
const LIFE_MS = 30 * 24 * 3_600_000;
/** A file used this lately may be in use by another process, so it stays even past the bounds. */
const IN_USE_MS = 15 * 60_000;
const TRIM_EVERY_MS = 60_000;

const uniqueName = (): string => `${randomBytes(8).toString('hex')}.partial`;

/** A bounded folder of files named by key, which appear whole or not at all. */
export class DiskCache {
  private readonly folder: string;
  private readonly temporary?: TemporaryFolder;
  private trimmedAt = 0;

  /** When the home folder can't be written, files last only until `close`. */
  constructor(name: string) {
    sweepTemporaryFolders();
    this.folder = homePath(name);
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const probe = join(this.folder, uniqueName());
      writeFileSync(probe, 'probe');
      rmSync(probe);
    } catch {
      this.temporary = temporaryFolder('cache');
      this.folder = this.temporary.path;
    }
  }

  pathOf(key: string): string {
    return join(this.folder, createHash('sha256').update(key).digest('hex').slice(0, 40));
  }

  /** Marks the file as used. False when there is none. */
  touch(key: string): boolean {
    try {
      utimesSync(this.pathOf(key), new Date(), new Date());
      return true;
    } catch {
      return false;
    }
  }

  /** Stores the file that `write` makes at the path that it is given. */
  async store(key: string, write: (path: string) => Promise<void>): Promise<void> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const partial = join(this.folder, uniqueName());
    try {
      await write(partial);
      renameSync(partial, this.pathOf(key));
    } finally {
      rmSync(partial, { force: true });
    }
    if (Date.now() - this.trimmedAt > TRIM_EVERY_MS) this.trim();
  }

  close(): void {
    this.temporary?.remove();
  }

  /** Deletes the least recently used files that are past the bounds. */
  private trim(): void {
    this.trimmedAt = Date.now();
    const files = readdirSync(this.folder).flatMap((name) => {
      const path = join(this.folder, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats ? [{ path, size: stats.size, idleMs: Date.now() - stats.mtimeMs }] : [];
    });
    let total = 0;
    for (const [rank, { path, size, idleMs }] of files.sort((a, b) => a.idleMs - b.idleMs).entries()) {
      total += size;
      const surplus = total > MAX_BYTES || rank >= MAX_FILES || path.endsWith('.partial');
      if (idleMs > (surplus ? IN_USE_MS : LIFE_MS)) rmSync(path, { recursive: true, force: true });
    }
  }
}
