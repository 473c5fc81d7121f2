import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { classify } from '../../../../src/sql/classify.js';
import { sqliteSql } from '../../../../src/sql/dialects/sqlite/sqlite-sql.js';
import { contentHash } from '../../../../src/sql/fingerprint.js';
import { tokenize, tryParse } from '../../../../src/sql/parse.js';
import { SpanFinder } from '../../../../src/sql/spans.js';
import { scanStatements } from '../../../../src/sql/split.js';
import { inSyntax } from '../../../../src/sql/syntax.js';
import { tablesOf } from '../../../../src/sql/tables.js';
import { as } from '../../../../src/sql/walk.js';

const asSqlite = <T>(work: () => T) => inSyntax(sqliteSql.syntax, work);

test.each([
  ['SELECT `Id`, [a b] FROM "Boats" INDEXED BY i WHERE a == 1 LIMIT 5, 10', 'SELECT', 'boats'],
  ["SELECT user, end, time(start) AS 'At' FROM user WHERE a IS $1 AND b IS NOT c AND d NOT NULL", 'SELECT', 'user'],
  [
    "SELECT 1 FROM a JOIN b LEFT JOIN c ON x NOT GLOB 'y*' CROSS JOIN d ON d MATCH $1 WHERE e IN ()",
    'SELECT',
    'a b c d',
  ],
  ["SELECT CAST(x AS UNSIGNED BIG INT), x'00', 'a'||-1 /* /* */ FROM a, json_each(a.tags)", 'SELECT', 'a'],
  ['SELECT count(*) FILTER (WHERE x) OVER w FROM a WINDOW w AS (ORDER BY y COLLATE BINARY DESC)', 'SELECT', 'a'],
  ['REPLACE INTO a (end, desc) VALUES (1, 2) RETURNING *', 'INSERT', 'a'],
  ['WITH n AS (SELECT 1) INSERT OR IGNORE INTO a SELECT * FROM n JOIN b', 'INSERT', 'a b'],
  ['UPDATE OR ROLLBACK a SET end = 1', 'UPDATE', 'a'],
  [
    'CREATE TABLE IF NOT EXISTS a (id INTEGER PRIMARY KEY AUTOINCREMENT, b, UNIQUE (b) ON CONFLICT IGNORE) STRICT',
    'DDL',
    'a',
  ],
  ["CREATE VIRTUAL TABLE a USING fts5(b, content='c')", 'DDL', 'a'],
  ['CREATE TRIGGER t UPDATE OF x ON a BEGIN SELECT RAISE(ABORT, 1); END', 'DDL', 'a'],
  ['CREATE VIEW IF NOT EXISTS v AS SELECT 1 FROM a', 'DDL', 'a v'],
  ['ALTER TABLE a ADD `b` DEFAULT 1 REFERENCES c', 'DDL', 'a'],
  ['DROP TRIGGER IF EXISTS t', 'DDL', ''],
])('%s is read', (sql, kind, tables) =>
  asSqlite(() => {
    const tree = tryParse(sql);
    expect([classify(tree), tablesOf(tree!).join(' ')]).toEqual([kind, tables]);
  }),
);

test('places in a tree are those of the text as it was written', () =>
  asSqlite(() => {
    const sql = 'SELECT `é` IS 1 FROM a JOIN b WHERE ifnull([x], 0) IS NOT $1 LIMIT 1, 2';
    const { start, end } = new SpanFinder(sql).expression(as(tryParse(sql), 'SelectStmt')!.whereClause!);
    expect(sql.slice(start, end)).toBe('ifnull([x], 0) IS NOT $1');
  }));

test.each([
  [false, 'INSERT OR IGNORE INTO a VALUES (1)', 'INSERT OR REPLACE INTO a VALUES (1)'],
  [false, "SELECT 1 FROM a WHERE b GLOB 'x'", "SELECT 1 FROM a WHERE b MATCH 'x'"],
  [false, 'SELECT 1 FROM a WHERE b = "Open"', 'SELECT 1 FROM a WHERE b = "open"'],
  [false, 'SELECT 1 FROM a LIMIT 1, 2', 'SELECT 1 FROM a LIMIT 1 OFFSET 2'],
  [false, 'CREATE TABLE a (b TEXT)', 'CREATE TABLE a (b TEXT NOT NULL)'],
  [false, 'PRAGMA foreign_keys = ON', 'PRAGMA foreign_keys = OFF'],
  [true, 'SELECT `B` FROM A LIMIT 1, 2', 'select b from a limit 2 offset 1'],
])('alike is %s for %s and %s', (isAlike, a, b) => {
  expect(asSqlite(() => contentHash(a) === contentHash(b))).toBe(isAlike);
});

test("a script is split around a trigger's body and the shell's commands", () => {
  const trigger =
    'CREATE TRIGGER t AFTER INSERT ON a BEGIN\n UPDATE a SET end = CASE WHEN 1 THEN 2 END; DELETE FROM b;\nEND';
  const script = `.mode csv\n${trigger};\nSELECT [a;b], \`;\`;`;
  expect(asSqlite(() => [...scanStatements(script)].map(({ sql }) => sql))).toEqual([trigger, 'SELECT [a;b], `;`']);
});

test('any text is read without a fault, and its tokens keep all but its spaces', () => {
  const piece = fc.constantFrom(
    ...'create table trigger alter add cast ( ) , ; as join limit is not or insert replace into " ` [ \' /* x 1 . on'.split(
      ' ',
    ),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) =>
      asSqlite(() => {
        tryParse(pieces.join(' '));
        expect(
          tokenize(pieces.join(' '))
            .map(({ text }) => text)
            .join('')
            .replaceAll(' ', ''),
        ).toBe(pieces.join(''));
      }),
    ),
    { seed: 1, numRuns: 3000 },
  );
});
