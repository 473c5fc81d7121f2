import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { homePath } from '../../../src/schemas/home.js';
import { until } from '../../support/until.js';

const ENGINE = new URL('../../../src/clone-provisioning/engines/duckdb/duckdb-engine.ts', import.meta.url);
const HOLD_CLONE = `
  const engine = await (await import('${ENGINE}')).openDuckDb();
  await engine.withClone(null, async (clone) => {
    await clone.query('CREATE TABLE t AS SELECT 1');
    console.log('ready');
    await new Promise((resolve) => setTimeout(resolve, 60_000));
  });`;

mkdirSync(homePath(), { recursive: true });
const TMPDIR = mkdtempSync(homePath('tmp-'));
const clones = () => readdirSync(TMPDIR).filter((name) => name.startsWith('querydoc-'));

async function holdClone() {
  const args = ['--import', 'tsx', '--input-type=module', '--eval', HOLD_CLONE];
  const child = spawn(process.execPath, args, { env: { ...process.env, TMPDIR }, detached: true });
  await once(child.stdout, 'data');
  return async (signal: string) => {
    process.kill(-child.pid, signal);
    await once(child, 'close');
  };
}

test('a clone goes on Ctrl-C, and that of a killed review goes with the next one, which spares those in use', async () => {
  const [kill, interrupt] = await Promise.all([holdClone(), holdClone()]);
  const both = clones();
  await kill('SIGKILL');
  expect(clones()).toHaveLength(2);
  const interruptNext = await holdClone();
  expect(clones().filter((name) => both.includes(name))).toHaveLength(1);
  await Promise.all([interrupt('SIGINT'), interruptNext('SIGTERM')]);
  await until(() => clones().length === 0);
});
