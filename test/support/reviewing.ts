import { afterAll, beforeAll } from '@jest/globals';
import { memorySource } from '../../src/extract/memory-source.js';
import { review } from '../../src/review/review.js';
import { reportSchema } from '../../src/schemas/report.js';
import { openTestEngine } from './engines.js';

export const SHOP = {
  'db/migrations/001_init.sql': `
    CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, email text);
    CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customers, tenant_id int NOT NULL, total int NOT NULL);`,
};

/** Most tests are of a verdict, which needs no timing and shows within a few hundred trials. */
export const QUICK = { withoutSpeed: true, trials: 300 };
export const TIMED = { withoutSpeed: false };

export const codes = (report) =>
  report.findings.flatMap(({ problems }) => problems.map(({ code, severity }) => `${severity} ${code}`));

/** Reviews changes to the shop on one engine that lasts for the test file. Every report is checked against its schema. */
export function shopReviewer(name = 'postgres', engineOptions = {}, effort: object = QUICK) {
  let engine;
  const embedded = {};
  beforeAll(async () => void (engine = await openTestEngine(name, engineOptions)));
  afterAll(
    async () => void (await Promise.all([engine, ...Object.values(embedded)].map(async (one) => (await one).close()))),
  );
  return async (base, edits, { title = '', ...options } = {}) => {
    const report = await review(memorySource({ ...SHOP, ...base }, edits, title), {
      borrowEngine: async (asked) =>
        ['duckdb', 'sqlite'].includes(asked.engine) && asked.engine !== name
          ? (embedded[asked.engine] ??= openTestEngine(asked.engine))
          : engine,
      ...effort,
      ...options,
    });
    reportSchema.parse(report);
    return report;
  };
}
