import { describe, expect, test } from '@jest/globals';
import { codes, shopReviewer } from '../support/reviewing.js';

const named = (sql) => ({ 'q.sql': `-- name: Q\n${sql};\n` });

describe('who may change SQL', () => {
  const reviewed = shopReviewer('postgres', {}, {});
  const withCandidate = async (sql, candidate, overrides = {}) =>
    (await reviewed({}, named(sql), { candidates: { 'q.sql:Q': candidate }, overrides })).findings[0];

  test.each(['verified', 'strict', 'evidence-only'])('a DELETE keeps its text in mode %s', async (mode) => {
    const finding = await withCandidate(
      'DELETE FROM orders WHERE id = 1',
      'DELETE FROM orders WHERE id IN (SELECT id FROM orders)',
      { mode },
    );
    expect(finding).toMatchObject({
      sql: 'DELETE FROM orders WHERE id = 1',
      rewrite_allowed: false,
      rewrite: null,
      problems: [],
    });
  });

  test.each([
    ['id >= :hi AND id <= :lo', 'different'],
    ['id <= :hi AND id >= :lo', 'same'],
  ])("a candidate's named placeholders are the statement's: %s", async (condition, verdict) => {
    const select = 'SELECT id FROM orders WHERE';
    const { attempts } = await withCandidate(`${select} id >= :lo AND id <= :hi`, `${select} ${condition}`);
    expect(attempts[0].rows.verdict).toBe(verdict);
  });

  const STAR = 'SELECT * FROM orders WHERE id = 1';
  const NARROW = 'SELECT id, total FROM orders WHERE id = 1';
  const RESPELT = 'SELECT id, total FROM orders WHERE id >= 1 AND id <= 1';

  test.each([
    [NARROW, {}, false],
    [NARROW, { allow_narrowing: true }, true],
    [NARROW, { allow_narrowing: true, mode: 'strict' }, true],
    [RESPELT, { allow_narrowing: true, mode: 'strict' }, false],
    [NARROW, { allow_narrowing: true, mode: 'evidence-only' }, false],
  ])('SELECT * gives way to %s under %j: %s', async (candidate, overrides, isPromoted) => {
    expect((await withCandidate(STAR, candidate, overrides)).rewrite?.sql === candidate).toBe(isPromoted);
  });

  test('with no plan, a write fails closed and a SELECT gets no suggestion', async () => {
    const write = await withCandidate(
      'UPDATE orders SET nope = 1 WHERE id = 1',
      'UPDATE orders SET total = 1 WHERE id = 1',
    );
    expect(write).toMatchObject({ plan_family_original: 'unknown', rewrite: null });
    expect(write.problems).toContainEqual(expect.objectContaining({ code: 'write_unverified', severity: 'error' }));
    expect(await withCandidate('SELECT nope FROM orders', NARROW)).toMatchObject({
      plan_family_original: 'unknown',
      rewrite_allowed: false,
      rewrite: null,
    });
  });
});

describe.each(['postgres', 'pglite'])('a clone that times out, on %s', (engine) => {
  const reviewed = shopReviewer(engine, { timeoutMs: 2000 }, {});
  const endless = {
    'db/migrations/002_endless.sql':
      'CREATE FUNCTION endless() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN LOOP END LOOP; END $$;',
  };

  test('fails the write, leaves the SELECT as evidence, and goes on', async () => {
    const edits = {
      'a.sql': 'DELETE FROM orders WHERE id = endless()',
      'b.sql': 'SELECT id FROM orders WHERE id = endless()',
      'c.sql': 'SELECT id FROM orders WHERE id = 1',
    };
    const report = await reviewed(endless, edits);
    expect([report.conclusion, codes(report)]).toEqual(['failure', ['error write_unverified', 'note unverifiable']]);
    expect(report.findings.map(({ rewrite_allowed, executed }) => [rewrite_allowed, executed])).toEqual([
      [false, false],
      [false, false],
      [true, true],
    ]);
  });
});
