import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { AttemptVerdict, TraceEvent } from '../../schemas/optimization.js';
import { storedRunSchema, type Run, type StoredRun } from '../../schemas/run.js';
import { RequestError } from '../requests/request-error.js';

const ID = /^[0-9a-z]{9}-[0-9a-f]{8}$/;

export type RunResult = Omit<Run, 'id' | 'created_at' | 'decision'>;

interface Brief extends Pick<Run, 'id' | 'created_at' | 'sql' | 'verdict' | 'decision'> {
  speedup?: number;
  candidate_verdict?: AttemptVerdict;
}

/** Null for a text that the engine could not even plan, such as a syntax error. */
function briefOf({
  id,
  created_at,
  sql,
  input,
  verdict,
  rewrite,
  decision,
  attempts,
  plan_original,
}: Run): Brief | null {
  if (verdict === 'NOT_VERIFIABLE' && !plan_original && !decision) return null;
  const candidate_verdict = attempts.find(({ source }) => source === 'candidate')?.verdict;
  return {
    id,
    created_at,
    sql: input?.sql.trim() ?? sql,
    verdict,
    speedup: rewrite?.speedup,
    candidate_verdict,
    decision,
  };
}

/** A file for each run. Ids sort by time. */
export class RunStore {
  private readonly briefs = new Map<string, { stamp: string; brief: Brief | null }>();

  constructor(private readonly folder: string) {}

  async add(result: RunResult, trace: TraceEvent[]): Promise<Run> {
    const id = `${Date.now().toString(36).padStart(9, '0')}-${randomBytes(4).toString('hex')}`;
    const run = { ...result, id, created_at: new Date().toISOString(), decision: null };
    await this.write({ version: 1, run, trace });
    return run;
  }

  async get(id: string): Promise<StoredRun> {
    const text = ID.test(id) ? await readFile(join(this.folder, `${id}.json`), 'utf8').catch(() => null) : null;
    if (text === null)
      throw new RequestError(404, 'NOT_FOUND', 'There is no run with that id. Check the link, or pick an earlier run.');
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

  /** Every run that can be read, the newest first. */
  async history(): Promise<Brief[]> {
    const names = await readdir(this.folder).catch(() => []);
    const ids = names.filter((name) => name.endsWith('.json')).map((name) => name.slice(0, -'.json'.length));
    const briefs: Brief[] = [];
    for (const id of ids.sort().reverse()) {
      const brief = await this.brief(id).catch(() => null);
      if (brief) briefs.push(brief);
    }
    return briefs;
  }

  /** A file is read again only when it has changed, which another server on this folder may do too. */
  private async brief(id: string): Promise<Brief | null> {
    const { mtimeMs, size } = await stat(join(this.folder, `${id}.json`));
    const stamp = `${mtimeMs} ${size}`;
    const known = this.briefs.get(id);
    if (known?.stamp === stamp) return known.brief;
    const brief = briefOf((await this.get(id)).run);
    this.briefs.set(id, { stamp, brief });
    return brief;
  }

  private async write(stored: StoredRun): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const path = join(this.folder, `${stored.run.id}.json`);
    const draft = `${path}.${randomBytes(4).toString('hex')}`;
    await writeFile(draft, JSON.stringify(stored));
    await rename(draft, path);
  }
}
