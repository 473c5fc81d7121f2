import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { lock } from 'proper-lockfile';
import { canaryStateSchema, type DraftRecord } from '../../schemas/canary.js';
import { messageOf, UserError } from '../../schemas/user-error.js';

export interface StateFile {
  drafts: Map<string, DraftRecord>;
  save(): Promise<void>;
}

async function readDrafts(path: string): Promise<DraftRecord[]> {
  try {
    return canaryStateSchema.parse(JSON.parse(await readFile(path, 'utf8'))).drafts;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    // Starting afresh would quietly close every tripped breaker.
    throw new UserError(
      `The canary's state at ${path} is damaged, or was written by a later release.`,
      'Restore it, or start again with --reset.',
    );
  }
}

/** Holds the state for one canary at a time. The lock of a killed one is waited out. */
export async function withStateFile<T>(
  path: string,
  reset: boolean,
  use: (state: StateFile) => Promise<T>,
): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  const retries = { retries: 14, factor: 1, minTimeout: 500 };
  const release = await lock(path, { realpath: false, stale: 5000, retries, onCompromised: () => undefined }).catch(
    (error: unknown) => {
      throw new UserError(
        `The state at ${path} can't be held: ${messageOf(error)}.`,
        'Stop the other canary, or name another file with --state.',
      );
    },
  );
  try {
    const drafts = new Map((reset ? [] : await readDrafts(path)).map((record) => [record.fingerprint, record]));
    const save = async (): Promise<void> => {
      await writeFile(`${path}.new`, JSON.stringify({ version: 1, drafts: [...drafts.values()] }), { mode: 0o600 });
      await rename(`${path}.new`, path);
    };
    return await use({ drafts, save });
  } finally {
    await release().catch(() => undefined);
  }
}
