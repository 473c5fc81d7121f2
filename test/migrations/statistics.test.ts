import { describe, expect, test } from '@jest/globals';
import { openTestbed } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { rolledBack } from '../../src/clone-provisioning/rolled-back.js';
import { applyStatistics } from '../../src/clone-provisioning/statistics/apply-statistics.js';
import { exportStatistics } from '../../src/clone-provisioning/statistics/export-statistics.js';
import { parseStatistics } from '../../src/clone-provisioning/statistics/parse-statistics.js';
import { explain } from '../../src/verify/statement/plan.js';
import { openTestEngine } from '../support/engines.js';
import { fixture, project, runCase, shop, verdicts } from './run-review.js';

describe('statistics files', () => {
  test.each([
    ['not JSON', 'rows: 3', /not JSON/],
    ['from a newer querydoc', '{"schema_version": 2}', /has version 2/],
    ['of another shape', '{"schema_version": 1, "tables": [{"name": "a", "rows": -1}]}', /tables\.0\.rows/],
  ])('one that is %s is refused', (_title, text, message) => {
    expect(() => parseStatistics(text)).toThrow(message);
  });

  test('an export is read-only, counts partitions and unanalyzed tables, and holds values only when asked', async () => {
    const engine = await openTestEngine('postgres');
    const testbed = await openTestbed({ engine, project: project([shop]) });
    const [plain, full] = await testbed
      .withFresh(null, async (clone) => {
        await clone.query('INSERT INTO loans SELECT n, n FROM generate_series(1, 70) n');
        await clone.query('SET default_transaction_read_only = on');
        return [await exportStatistics(clone), await exportStatistics(clone, { withValues: true })];
      })
      .finally(() => testbed.close().then(() => engine.close()));
    const rows = Object.fromEntries(parseStatistics(JSON.stringify(plain)).tables.map((one) => [one.name, one.rows]));
    expect(rows).toMatchObject({ books: 300, readers: 0, loans: 70, loans_1: 70 });
    expect(JSON.stringify(plain)).not.toContain('used');
    expect(JSON.stringify(full)).toContain('used');
  });
});

describe.each(['postgres', 'pglite'] as const)('on %s', (name) => {
  test("plans follow production's sizes until the rollback, and a migration is observed", async () => {
    const engine = await openTestEngine(name);
    const testbed = await openTestbed({ engine, project: project([shop]) });
    try {
      const statistics = parseStatistics(fixture('statistics-v1.json'));
      const plans = await testbed.withSchema(async (clone) => {
        const plan = async () => (await explain(clone, "SELECT * FROM books WHERE state = 'used'")).type;
        const during = await rolledBack(clone, async () => {
          await applyStatistics(clone, testbed.catalog, statistics, ['books']);
          return plan();
        });
        return [during, await plan()];
      });
      expect(plans).toEqual([expect.stringMatching(/Index|Bitmap/), 'Seq Scan']);

      const sql = `CREATE INDEX CONCURRENTLY ON books (title);
        DO $$ BEGIN UPDATE books SET pages = 1; LOCK books; END $$;
        ALTER TABLE books ALTER pages TYPE bigint;`;
      const review = await runCase(engine, { sql, transaction: 'statement' });
      expect(verdicts(review)).toEqual(['3 blocking_migration warning']);
      expect(review.findings.map(({ migration }) => migration?.scans)).toEqual([['books'], ['books'], ['books']]);
    } finally {
      await testbed.close();
      await engine.close();
    }
  }, 120_000);
});
