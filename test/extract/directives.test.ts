import { expect, test } from '@jest/globals';
import { directivesAt } from '../../src/extract/directives.js';
import { extractFile } from '../../src/extract/files/extract-file.js';

const directivesOf = async (path: string, lines: string[]) =>
  (await extractFile(path, lines.join('\n'))).statements.map(({ directives }) => directives);
const none = { ignores: [], sameRows: false };

test.each([
  ['-- querydoc: ignore', [{ code: null, reason: null }]],
  ['-- querydoc: ignore slower', [{ code: 'slower', reason: null }]],
  ['--querydoc:ignore data_loss -- copied in 007', [{ code: 'data_loss', reason: 'copied in 007' }]],
  ['/* querydoc: ignore data_loss: unused */', [{ code: 'data_loss', reason: 'unused' }]],
  [
    '-- querydoc: ignore data_loss, slower by design',
    ['data_loss', 'slower'].map((code) => ({ code, reason: 'by design' })),
  ],
  ['-- querydoc: ignore slowr', [{ code: 'slowr', reason: null }]],
  ['-- querydoc: ignored', []],
])('%s', (comment, ignores) => {
  expect(directivesAt(`${comment}\nSELECT 1;`, 2).ignores).toEqual(ignores);
});

test('a comment holds for the next statement only, past its name', async () => {
  const lines = ['-- querydoc: same-rows', '-- name: a', 'SELECT 1;', 'SELECT 2; -- querydoc: same-rows', 'SELECT 3;'];
  expect((await directivesOf('q.sql', lines)).map(({ sameRows }) => sameRows)).toEqual([true, true, false]);
});

test('ignore-file holds for every statement, wherever it stands', async () => {
  const ignored = { ignores: [{ code: null, reason: null }], sameRows: false };
  expect(await directivesOf('q.sql', ['SELECT 1;', '-- querydoc: ignore-file', 'SELECT 2;'])).toEqual([
    ignored,
    ignored,
  ]);
});

test('in source it stands above the call, or inside the string', async () => {
  const lines = [
    '// querydoc: same-rows',
    'const rows = await db.query(',
    '  `SELECT a FROM t`,',
    ');',
    'db.query(`SELECT b FROM t`);',
    'db.query(`-- querydoc: same-rows',
    '  SELECT c FROM t`);',
  ];
  const same = { ...none, sameRows: true };
  expect(await directivesOf('a.ts', lines)).toEqual([same, none, same]);
});
