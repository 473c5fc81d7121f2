import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Optimization, TraceEvent } from '../../schemas/optimization.js';
import { storedRunSchema, type Run, type StoredRun } from '../../schemas/run.js';
import { RequestError } from '../requests/request-error.js';

const ID = /^[0-9a-z]{9}-[0-9a-f]{8}$/;

/** A file for each run. Ids sort by time. */
export class RunStore {
  constructor(private readonly folder: string) {}

  async add(result: Optimization, trace: TraceEvent[]): Promise<Run> {
    const id = `${Date.now().toString(36).padStart(9, '0')}-${randomBytes(4).toString('hex')}`;
    const run = { ...result, id, created_at: new Date().toISOString(), decision: null };
    await this.write({ version: 1, run, trace });
    return run;
  }

  async get(id: string): Promise<StoredRun> {
    const text = ID.test(id) ? await readFile(join(this.folder, `${id}.json`), 'utf8').catch(() => null) : null;
    if (text === null) throw new RequestError(404, 'NOT_FOUND', 'There is no run with that id.');
    try {
      const stored: unknown = JSON.parse(text);
      storedRunSchema.parse(stored);
      // The file itself is kept, not the parsed copy, which would lose fields that a later release wrote.
      return stored as StoredRun;
    } catch {
      throw new RequestError(422, 'UNREADABLE_RUN', `${id}.json is damaged, or was written by a later release.`);
    }
  }

  async decide(id: string, decision: Omit<NonNullable<Run['decision']>, 'at'>): Promise<Run> {
    const stored = await this.get(id);
    stored.run.decision = { ...decision, at: new Date().toISOString() };
    await this.write(stored);
    return stored.run;
  }

  async latest(count: number): Promise<Run[]> {
    const names = await readdir(this.folder).catch(() => []);
    const ids = names.filter((name) => name.endsWith('.json')).map((name) => name.slice(0, -'.json'.length));
    const found = await Promise.allSettled(
      ids
        .sort()
        .reverse()
        .slice(0, count)
        .map((id) => this.get(id)),
    );
    return found.flatMap((one) => (one.status === 'fulfilled' ? one.value.run : []));
  }

  private async write(stored: StoredRun): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const path = join(this.folder, `${stored.run.id}.json`);
    const draft = `${path}.${randomBytes(4).toString('hex')}`;
    await writeFile(draft, JSON.stringify(stored));
    await rename(draft, path);
  }
}
