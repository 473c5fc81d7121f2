import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { homePath } from '../../schemas/home.js';
import type { Attempt } from '../../schemas/optimization.js';
import type { PlaybookEntry } from '../../schemas/playbook.js';
import { contentHash, shortHash } from '../../sql/fingerprint.js';

const MAX_ENTRIES = 500;
const MAX_ENTRY_BYTES = 64 * 1024;

/**
 * What was accepted and refused before. Each entry is a file, put in place by a rename, so workers need no lock.
 * It is a cache: a file that can't be read or written is passed over.
 */
export class Playbook {
  readonly folder: string;

  constructor(scope = 'local') {
    this.folder = homePath('playbook', shortHash(scope));
  }

  /** Newest first. Without arguments, all of them. */
  async entries(of?: { context: string; query: string }): Promise<PlaybookEntry[]> {
    const prefix = of ? shortHash(of.context, contentHash(of.query)) : '';
    const files = (await this.files()).filter((file) => file.startsWith(prefix) && file.endsWith('.json'));
    if (files.length === 0) return [];
    const { playbookEntrySchema } = await import('../../schemas/playbook.js');
    const read = (file: string): Promise<PlaybookEntry[]> =>
      readFile(join(this.folder, file), 'utf8')
        .then((text) => [playbookEntrySchema.parse(JSON.parse(text))])
        .catch(() => []);
    return (await Promise.all(files.map(read))).flat().sort((a, b) => b.recorded_at.localeCompare(a.recorded_at));
  }

  async record(context: string, query: string, attempt: Attempt): Promise<void> {
    const pattern = attempt.steps?.map(({ rule }) => rule).join(' + ') ?? attempt.source;
    const entry: PlaybookEntry = {
      version: 1,
      context,
      query,
      pattern,
      attempt,
      recorded_at: new Date().toISOString(),
    };
    const text = JSON.stringify(entry);
    if (Buffer.byteLength(text) > MAX_ENTRY_BYTES) return;
    const path = join(this.folder, `${shortHash(context, contentHash(query))}-${contentHash(attempt.sql)}.json`);
    const draft = `${path}.${randomUUID()}`;
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFile(draft, text, { mode: 0o600 });
      await rename(draft, path);
      await this.dropOldest();
    } catch {
      await rm(draft, { force: true }).catch(() => {});
    }
  }

  private files(): Promise<string[]> {
    return readdir(this.folder).catch(() => []);
  }

  private async dropOldest(): Promise<void> {
    const paths = (await this.files()).map((file) => join(this.folder, file));
    if (paths.length <= MAX_ENTRIES) return;
    const dated = await Promise.all(
      paths.map(async (path) => ({ path, at: (await stat(path).catch(() => null))?.mtimeMs ?? 0 })),
    );
    const oldest = dated.sort((a, b) => b.at - a.at).slice(MAX_ENTRIES);
    await Promise.all(oldest.map(({ path }) => rm(path, { force: true })));
  }
}
