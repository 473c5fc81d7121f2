import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { extractFile } from '../../src/extract/files/extract-file.js';
import { sqlLiterals } from '../../src/extract/files/sql-literals.js';
import { showsSignsOfSql } from '../../src/extract/sql-signs.js';
import type { Extraction } from '../../src/extract/statement.js';
import { oneLine, readCases } from './cases.js';

/** One line for each statement, branch and skip, as the fixtures write them. */
function render({ statements, skipped }: Extraction) {
  const lines = statements.flatMap(({ line, endLine, name, sql, variants, guessed, dialect, syntaxError }) => {
    const marks = [line === endLine ? line : `${line}-${endLine}`, name, dialect !== 'postgres' && dialect];
    const head = [...marks, guessed && 'guessed', syntaxError && `error@${syntaxError.line}`].filter(Boolean).join(' ');
    return [`${head}: ${oneLine(sql)}`, ...variants.map((variant) => `  or ${oneLine(variant.sql)}`)];
  });
  return [...lines, ...skipped.map(({ line, reason }) => `${line} skipped ${reason}`)].join('\n');
}

describe.each(['sql-files', 'languages', 'dynamic-sql', 'not-sql', 'dialects'])('%s', (fixture) => {
  test.each(readCases(fixture))('$title', async ({ sections }) => {
    const [path, text] = sections[0]!;
    const { expected, variables = '{}' } = Object.fromEntries(sections);
    expect(render(await extractFile(path, text, { variables: JSON.parse(variables) }))).toBe(expected);
    if (expected) expect(showsSignsOfSql(path, text)).toBe(true);
  });
});

describe('embed', () => {
  test.each(readCases('embed'))('$title', async ({ sections }) => {
    const [path, text] = sections[0]!;
    const { sql, expected } = Object.fromEntries(sections);
    const { statements } = await extractFile(path, text);
    expect(statements[0]!.embed(sql!) ?? 'unsafe').toBe(expected);
  });

  const hosts = [
    ['a.ts', "db.query('SELECT a FROM t WHERE b = $1');"],
    ['a.ts', 'db.query(`SELECT a FROM t WHERE b = $1`);'],
    ['a.py', 'cur.execute("""SELECT a FROM t WHERE b = %s""")'],
    ['a.go', 'package a\nvar q = `SELECT a FROM t WHERE b = $1`\n'],
    ['a.rb', 'exec("SELECT a FROM t WHERE b = $1")'],
    ['a.php', '<?php $db->query("SELECT a FROM t WHERE b = ?");'],
    ['A.cs', 'class A { const string Q = @"SELECT a FROM t WHERE b = @b"; }'],
  ] as const;
  const awkward = fc.array(fc.constantFrom(...'"`\\$#{}%\nn x', "''", '${x}', '#{x}', '$x', '"""'), { maxLength: 5 });

  test('any text either comes back from the host code as it went in, or is refused', async () => {
    const property = fc.asyncProperty(fc.constantFrom(...hosts), awkward, async ([path, text], pieces) => {
      const sql = `SELECT '${pieces.join('')}' FROM t WHERE b = $1`;
      const [statement] = (await extractFile(path, text)).statements;
      const embedded = statement!.embed(sql);
      fc.pre(embedded !== null);
      const edited = text
        .split('\n')
        .with(statement!.line - 1, embedded)
        .join('\n');
      expect((await extractFile(path, edited)).statements.map((one) => one.sql)).toEqual([sql]);
    });
    await fc.assert(property, { seed: 5, numRuns: 150 });
  });
});

test('ids are unique within a file', async () => {
  const { statements } = await extractFile('q.sql', 'SELECT 1; SELECT 2;\n-- name: two\nSELECT 3; SELECT 4');
  expect(statements.map(({ id }) => id)).toEqual(['q.sql:1', 'q.sql:2', 'q.sql:two', 'q.sql:two#2']);
});

test('a tagged template names its parameters after their code', async () => {
  const { statements } = await extractFile(
    'a.ts',
    'await sql`SELECT a FROM t WHERE b = ${u.id} OR c = ${u.id} LIMIT ${n}`',
  );
  expect(statements[0]).toMatchObject({
    sql: 'SELECT a FROM t WHERE b = $1 OR c = $1 LIMIT $2',
    paramNames: ['u.id', 'n'],
  });
});

test.each([
  ['size', 'a.sql', `SELECT '${'x'.repeat(6_000_000)}'`, /5 MB/],
  ['statement count', 'a.sql', 'SELECT 1;'.repeat(10_001), /10000/],
  ['nesting', 'a.sql', `SELECT ${'('.repeat(5000)}1${')'.repeat(5000)}`, /200 deep/],
  ['nesting of code', 'a.js', `q(${'f('.repeat(3000)}"SELECT a FROM t"${')'.repeat(3000)})`, /400 deep/],
])('a file past the limit on %s is refused, with the limit', async (_, path, text, limit) => {
  const { statements, skipped } = await extractFile(path, text);
  expect(statements).toEqual([]);
  expect(skipped).toMatchObject([{ reason: 'too_large', detail: expect.stringMatching(limit) }]);
});

test('a string that doubles, or branches, again and again stays bounded', async () => {
  const doubled = `let q = "SELECT a FROM t WHERE b ";${'q += q;'.repeat(60)} db.query(q)`;
  expect((await extractFile('a.js', doubled)).statements.filter(({ guessed }) => !guessed)).toEqual([]);
  const ifs = Array.from({ length: 40 }, (_, i) => `if (f${i}) q += " AND c${i} = 1";`).join('\n');
  const { statements, skipped } = await extractFile(
    'a.js',
    `let q = "SELECT a FROM t WHERE true";\n${ifs} db.query(q)`,
  );
  expect(statements[0]!.sql).toContain('c0 = 1 AND c1 = 1');
  expect(statements[0]!.variants.length).toBeLessThan(16);
  expect(skipped).toMatchObject([{ reason: 'dynamic_sql' }]);
});

test('no text makes extraction throw', async () => {
  const pieces = [
    'SELECT ',
    'a ',
    'FROM t ',
    'IN ',
    'interval ',
    ...'\'"`()?%;\n\\+é',
    '$1',
    ':x',
    '%s',
    '${x}',
    '{{',
    '}}',
    '--',
    '/*',
    '$$',
    '??',
    '%%',
    'q = ',
    'q += ',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 25 }).map((some) => some.join(''));
  const property = fc.asyncProperty(fc.constantFrom('sql', 'ts', 'py', 'rb', 'go'), text, async (extension, noise) => {
    const source = extension === 'sql' ? noise : `query("SELECT a FROM t ${noise}")`;
    for (const { line, endLine } of (await extractFile(`a.${extension}`, source)).statements) {
      expect(line).toBeLessThanOrEqual(endLine);
      expect(endLine).toBeLessThanOrEqual(source.split('\n').length);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 500 });
});

test("a migration's literals come whole and in order", async () => {
  const source = [
    'package db',
    'func up(tx Tx, name string) {',
    '  tx.Exec(`',
    '    CREATE TABLE a (id int);',
    '    CREATE INDEX ON a (id)`)',
    '  tx.Exec("DROP TABLE " + name)',
    '}',
  ];
  expect(await sqlLiterals('up.go', source.join('\n'))).toEqual([
    {
      sql: '\n    CREATE TABLE a (id int);\n    CREATE INDEX ON a (id)',
      line: 3,
      endLine: 5,
      name: 'up',
      complete: true,
    },
    { sql: 'DROP TABLE ${name}', line: 6, endLine: 6, name: 'up', complete: false },
  ]);
});
