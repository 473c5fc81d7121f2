import { expect, test } from '@jest/globals';
import { testPostgresUrl } from '../support/engines.js';
import { folderWith, runProgram } from '../support/program.js';

test.each([
  ['id >= :lo AND id <= :hi', 'id >= :hi AND id <= :lo', 1],
  ['id >= $1 AND id <= $2', 'id >= $2 AND id <= $1', 1],
  ['id >= $1 AND id <= $2', 'id <= $2 AND id >= $1', 0],
])('two files share their values by name or number: %s | %s', async (before, after, code) => {
  const cwd = folderWith({
    'schema.sql': 'CREATE TABLE t (id int PRIMARY KEY);',
    'a.sql': `SELECT id FROM t WHERE ${before};`,
    'b.sql': `SELECT id FROM t WHERE ${after};`,
  });
  const flags = ['--schema=schema.sql', '--clone-url', testPostgresUrl()];
  expect(await runProgram(['verify', 'a.sql', 'b.sql', ...flags], { cwd })).toMatchObject({ code });
});
