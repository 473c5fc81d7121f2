import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { psql, unconfirmed } from '../../bench/support/confirm-access.js';
import { memorySource } from '../../src/extract/memory-source.js';
import { review } from '../../src/review/review.js';
import { reportSchema } from '../../src/schemas/report.js';
import { openTestEngine, testPostgresUrl } from '../support/engines.js';
import { codes, QUICK } from '../support/reviewing.js';

/** Reviews each case on an engine, and has psql run every script of its report with the real roles. */
export function accessSuite(name, cases) {
  const database = `access_${randomUUID().slice(0, 8)}`;
  let engine;
  beforeAll(async () => {
    engine = await openTestEngine(name);
    psql(testPostgresUrl(), `CREATE DATABASE ${database}`);
  });
  afterAll(async () => {
    psql(testPostgresUrl(), `DROP DATABASE ${database}`);
    await engine.close();
  });

  test.each(cases)(`on ${name}, $id: $says`, async ({ base, head, says }) => {
    const source = memorySource(base, head, '');
    const report = reportSchema.parse(await review(source, { borrowEngine: async () => engine, ...QUICK }));
    const loud = codes(report).filter((code) => code.includes(' access_') && !code.startsWith('note'));
    expect(loud.sort()[0] ?? 'quiet').toBe(says);
    const entries = report.findings.flatMap(({ access = [] }) => access);
    expect(entries.length > 0 || says === 'quiet').toBe(true);
    const url = Object.assign(new URL(testPostgresUrl()), { pathname: database }).href;
    expect(await unconfirmed(url, source, entries)).toEqual([]);
  });
}
