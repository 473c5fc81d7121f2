import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import type { Clone } from '../../../src/clone-provisioning/engine.js';

/** The first cell of a query's result. */
export const value = async (clone: Clone, sql: string) => (await clone.query(sql)).rows[0]?.[0];

/** The error that `work` fails with, or null. */
export const failure = (work: Promise<unknown>): Promise<any> =>
  work.then(
    () => null,
    (error) => error,
  );

/** Runs SQL on a server directly, outside the engine. */
export async function onServer(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** Starts another process that is stuck in a statement, on the server at `url` or else on PGlite. */
export async function holdClone(url?: string) {
  const script = fileURLToPath(new URL('fixtures/hold-clone.ts', import.meta.url));
  const args = ['--import', 'tsx', script, ...(url ? [url] : [])];
  const holder = spawn(process.execPath, args, { env: process.env, stdio: ['ignore', 'pipe', 'inherit'] });
  const line = await new Promise((resolve, reject) => {
    holder.stdout.once('data', resolve);
    holder.once('exit', () => reject(new Error('The process that holds a clone failed.')));
  });
  return { holder, ...(JSON.parse(String(line)) as { database: string; childId: number }) };
}

export async function withVariable<T>(name: string, text: string, work: () => Promise<T>) {
  const before = process.env[name];
  process.env[name] = text;
  try {
    return await work();
  } finally {
    if (before === undefined) delete process.env[name];
    else process.env[name] = before;
  }
}
