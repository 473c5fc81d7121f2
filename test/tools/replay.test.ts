import { expect, test } from '@jest/globals';
import { replaySchema } from '../../src/schemas/replay.js';
import { readCases } from '../../src/tools/replay/read-cases.js';
import { testPostgresUrl } from '../support/engines.js';
import { folderWith, runProgram } from '../support/program.js';

const line = (id, baseline_sql, draft_sql, rest = {}) => JSON.stringify({ id, baseline_sql, draft_sql, ...rest });
const FILES = {
  'schema.sql': 'CREATE TABLE pets (id int PRIMARY KEY, name text);',
  'data.sql': "INSERT INTO pets VALUES (1, 'Rex'), (2, 'Rex'), (3, 'Rex');",
};
const NULLS = line('nulls', 'SELECT count(*) FROM pets', 'SELECT count(name) FROM pets');

function replay(content, ...flags) {
  const args = [
    'replay',
    'cases.jsonl',
    '--schema',
    'schema.sql',
    '--data',
    'data.sql',
    '--clone-url',
    testPostgresUrl(),
  ];
  return runProgram([...args, ...flags], { cwd: folderWith({ ...FILES, 'cases.jsonl': content }) });
}

test('each line passes, fails or is an error, whatever the file is saved as', async () => {
  const lines = [
    line('same', 'SELECT id FROM pets', 'SELECT DISTINCT id FROM pets', { label: 'ignored' }),
    '',
    line('on data', 'SELECT name FROM pets', 'SELECT DISTINCT name FROM pets'),
    NULLS,
    '{"id": "cut off',
    line('no draft', 'SELECT 1', undefined),
    line('typo', 'SELECT 1', 'SELEC 1'),
    line('bad schema', 'SELECT 1', 'SELECT 1', { schema: 'CREATE TABLE (' }),
    line('own schema', 'SELECT count(*) FROM pets', 'SELECT count(name) FROM pets', {
      schema: 'CREATE TABLE pets (id int, name text NOT NULL)',
    }),
  ];
  const saved = Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le');
  const { code, stdout } = await replay(saved, '--format', 'json', '--trials', '50', '--max-diff-rows', '1');
  const { pass, fail, error } = replaySchema.parse(JSON.parse(stdout));
  expect(code).toBe(1);
  expect(pass.map(({ id }) => id)).toEqual(['same', 'own schema']);
  expect(fail).toMatchObject([
    { id: 'on data', row_delta: 2, rows: { only_before: [['Rex']], origin: 'user' } },
    { id: 'nulls', rows: { origin: 'search', witness: { row_count: 1 } } },
  ]);
  expect(error.map(({ id }) => id)).toEqual(['line 5', 'no draft', 'typo', 'bad schema']);
});

test('without the search only the data counts, and a case that cannot be told exits 2', async () => {
  const { code, stdout } = await replay(`${NULLS}\n[]`, '--no-search');
  expect(stdout).toContain('0 differ, 1 show no difference, 1 could not be told.');
  expect(code).toBe(2);
});

test('parameters may be any JSON, by position or by name', () => {
  const [listed, named] = readCases(
    [
      '{"baseline_sql": "SELECT $1", "draft_sql": "SELECT $1", "params": [9007199254740993, null, ["a b", 1], {"k": true}]}',
      line(7, 'SELECT :b, :a', 'SELECT :a', { params: { a: 1, b: 'x' } }),
    ].join('\n'),
  );
  expect(listed).toMatchObject({
    id: 'line 1',
    pair: { params: ['9007199254740993', null, '{"a b",1}', '{"k":true}'] },
  });
  expect(named).toMatchObject({
    id: '7',
    pair: { params: ['x', '1'], after: { sql: 'SELECT $1', paramNames: ['a'] } },
  });
});
