import { describe, expect, test } from '@jest/globals';
import { renderProblemComment } from '../../src/report/problem-comment.js';
import { renderSummary } from '../../src/report/summary.js';
import { codes, SHOP, shopReviewer, TIMED } from '../support/reviewing.js';

const reviewed = shopReviewer();

describe('code in the database, behind a query that nobody touched', () => {
  const base = {
    'db/migrations/002_code.sql': `
      CREATE VIEW large AS SELECT id FROM orders WHERE total > 100;
      CREATE FUNCTION spent(who int) RETURNS bigint LANGUAGE plpgsql STABLE
        AS $$ BEGIN RETURN (SELECT sum(total) FROM orders WHERE customer_id = who); END $$;
      CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.email = lower(NEW.email); RETURN NEW; END $$;
      CREATE TRIGGER tidy BEFORE UPDATE ON customers FOR EACH ROW EXECUTE FUNCTION tidy();`,
    'large.sql': 'SELECT id FROM large;',
    'spent.sql': 'SELECT spent($1);',
    'rename.sql': 'UPDATE customers SET name = $2 WHERE id = $1;',
  };
  const migrated = (sql) => reviewed(base, { 'db/migrations/003.sql': sql });
  const flagged = ({ findings }) =>
    findings.flatMap(({ file, problems }) => problems.map(({ code }) => `${file} ${code}`));

  test.each([
    [
      'ALTER TABLE orders RENAME total TO amount',
      ['db/migrations/002_code.sql routine_fails', 'spent.sql query_fails'],
    ],
    [
      'ALTER TABLE customers RENAME email TO mail',
      ['db/migrations/002_code.sql routine_fails', 'rename.sql query_fails'],
    ],
    [
      `DROP FUNCTION spent; CREATE FUNCTION spent(who int, since date) RETURNS bigint LANGUAGE plpgsql STABLE
        AS $$ BEGIN RETURN (SELECT sum(total) FROM orders WHERE customer_id = who); END $$`,
      ['spent.sql query_fails'],
    ],
    ['ALTER TABLE orders ADD note text', []],
    ['CREATE OR REPLACE VIEW large AS SELECT id FROM orders WHERE 100 < total', []],
  ])('%s', async (sql, expected) => expect(flagged(await migrated(sql))).toEqual(expected));

  describe('redefined in a schema file, with no migration', () => {
    const schema = Object.values(SHOP)[0] + base['db/migrations/002_code.sql'];
    const edited = (...edits) => {
      const after = edits.reduce((text, [from, to]) => text.replace(from, to), schema);
      const queries = { 'large.sql': base['large.sql'], 'spent.sql': base['spent.sql'] };
      return reviewed({ ...queries, '.querydoc.yml': 'schema: s.sql', 's.sql': schema }, { 's.sql': after });
    };

    test.each([
      ['total > 100', 'total >= 100', ['large.sql rows_differ', 's.sql rows_differ']],
      ['total > 100', '100 < total', []],
      ['sum(total)', 'count(total)', ['s.sql rows_differ', 'spent.sql rows_differ']],
    ])('%s becomes %s', async (from, to, expected) => {
      const report = await edited([from, to]);
      expect([flagged(report), report.skipped]).toEqual([expected, []]);
    });

    test('beside a changed table, it is named as not compared', async () => {
      const { skipped } = await edited(['total > 100', 'total >= 100'], ['total int NOT NULL', 'total int']);
      expect(skipped).toMatchObject([{ file: 'large.sql', reason: 'not_compared' }]);
    });
  });

  test('a redefined view changes its rows, and the script to reproduce that has the migration', async () => {
    const sql = 'CREATE OR REPLACE VIEW large AS SELECT id FROM orders WHERE total >= 100';
    const report = await migrated(sql);
    expect(flagged(report)).toEqual(['db/migrations/003.sql rows_differ', 'large.sql rows_differ']);
    const finding = report.findings.find(({ file }) => file === 'large.sql');
    expect(renderProblemComment(finding, finding.problems[0], { maskUserRows: true })).toContain(
      `-- the migration\n${sql};`,
    );
  });
});

describe('a migration, and a statement that nobody touched and that still plans', () => {
  const positive = 'ALTER TABLE orders ADD CHECK (total > 0) NOT VALID';
  const required = "UPDATE customers SET email = ''; ALTER TABLE customers ALTER email SET NOT NULL";
  test.each([
    [positive, 'INSERT INTO orders VALUES ($1, $2, $3, 0)', ['query_fails']],
    [positive, 'INSERT INTO orders VALUES ($1, $2, $3, 5)', []],
    [positive, 'UPDATE orders SET total = -$2::int WHERE id = $1', []],
    [required, 'UPDATE customers SET email = NULL WHERE id = $1', ['query_fails']],
    [required, 'UPDATE customers SET email = $2 WHERE id = $1', []],
    [
      'ALTER TABLE customers ADD customer_id int',
      'SELECT o.id FROM orders o WHERE EXISTS (SELECT FROM customers c WHERE c.id = customer_id)',
      ['rows_differ'],
    ],
    [
      'ALTER TABLE customers RENAME id TO number',
      "DELETE FROM orders WHERE customer_id IN (SELECT id FROM customers WHERE name = 'a')",
      ['effect_differs'],
    ],
    ['ALTER TABLE customers ADD total int', 'SELECT name FROM customers NATURAL JOIN orders', ['rows_differ']],
  ])('%s: %s', async (migration, sql, expected) => {
    const { findings, skipped } = await reviewed({ 'q.sql': sql }, { 'db/migrations/002.sql': migration });
    const { problems } = findings.find(({ file }) => file === 'q.sql');
    const found = problems.map(({ code }) => code).filter((code) => code !== 'slower');
    expect([found, skipped]).toEqual([expected, []]);
  });

  test('an index that is made anew under its name, with its columns in another order', async () => {
    const report = await reviewed(
      {
        'db/migrations/002.sql': 'CREATE INDEX i ON orders (customer_id, total)',
        'q.sql': 'SELECT id FROM orders WHERE customer_id = $1',
      },
      { 'db/migrations/003.sql': 'DROP INDEX i; CREATE INDEX i ON orders (total, customer_id)' },
      TIMED,
    );
    expect(report.findings.find(({ file }) => file === 'q.sql').timing).not.toBeNull();
  });
});

test('a column that many untouched statements now return is one note to read, and a finding for each', async () => {
  const queries = Array.from({ length: 12 }, (_, i) => `SELECT * FROM orders WHERE total = ${i};`).join('\n');
  const report = await reviewed({ 'q.sql': queries }, { 'db/migrations/002.sql': 'ALTER TABLE orders ADD note text' });
  expect(codes(report)).toEqual(new Array(12).fill('note columns_differ'));
  const summary = renderSummary(report, { maskUserRows: true });
  expect(summary.match(/^- 💡.*/gm)).toEqual([expect.stringContaining('that 12 untouched statements return')]);
  expect(summary).toContain('from 4 to 5: it adds note');
});

test('a new overload is an error when no type tells the two apart, and else a warning', async () => {
  const overload = (type) => `CREATE FUNCTION wait(${type}) RETURNS int LANGUAGE sql AS 'SELECT 1'`;
  const base = { 'db/migrations/002.sql': overload('date'), 'q.sql': 'SELECT wait($1) FROM orders' };
  const after = async (types) => codes(await reviewed(base, { 'db/migrations/003.sql': overload(types) }));
  expect(await after('int')).toEqual(['warning query_fails']);
  expect(await after('date, int DEFAULT 1')).toEqual(['error routine_fails', 'error query_fails']);
});

test.each([
  ['CREATE SEQUENCE s', 'ALTER SEQUENCE s RENAME TO t', "SELECT nextval('s')"],
  ["CREATE TYPE k AS ENUM ('a')", 'ALTER TYPE k RENAME TO j', "SELECT 'a'::k"],
  ["CREATE TYPE k AS ENUM ('a')", "ALTER TYPE k RENAME VALUE 'a' TO 'b'", "SELECT 'a'::k"],
  [
    'CREATE OPERATOR %% (FUNCTION = textcat, LEFTARG = text, RIGHTARG = text)',
    'DROP OPERATOR %% (text, text)',
    'SELECT name %% email FROM customers',
  ],
  ["CREATE PROCEDURE p(int) LANGUAGE sql AS 'SELECT 1'", 'DROP PROCEDURE p', 'CALL p($1)'],
  ['SELECT 1', 'ALTER TABLE customers RENAME email TO mail', 'COPY customers (email) TO STDOUT'],
  [
    'CREATE MATERIALIZED VIEW m AS SELECT id FROM orders; CREATE UNIQUE INDEX i ON m (id)',
    'DROP INDEX i',
    'REFRESH MATERIALIZED VIEW CONCURRENTLY m',
  ],
])('after %s, %s breaks %s', async (made, migration, sql) => {
  const report = await reviewed(
    { 'db/migrations/002.sql': made, 'q.sql': sql },
    { 'db/migrations/003.sql': migration },
  );
  expect(codes(report)).toEqual(['error query_fails']);
});

test.each(['SET NOT NULL', "ADD CHECK (VALUE <> 'reserved word')"])(
  'rows that stop ALTER DOMAIN %s are found',
  async (change) => {
    const base = { 'db/migrations/002.sql': 'CREATE DOMAIN tag AS text; CREATE TABLE tags (name tag)' };
    const { findings } = await reviewed(base, { 'db/migrations/003.sql': `ALTER DOMAIN tag ${change}` });
    expect(findings[0].problems.find(({ code }) => code === 'migration_fails').rows.witness.row_count).toBe(1);
  },
);
