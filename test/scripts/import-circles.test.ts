import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { folderWith } from '../support/program.js';

const check = (files) =>
  spawnSync(process.execPath, ['--import', 'tsx', 'scripts/check-import-circles.ts', folderWith(files)], {
    encoding: 'utf8',
  });
const ONE_WAY = { 'a/x/1.ts': "import '../y/2.js';", 'a/y/2.ts': '' };

test('subfolders may import one way, and not back', () => {
  expect(check(ONE_WAY).status).toBe(0);
  const circle = check({ ...ONE_WAY, 'a/y/3.ts': "import type { A } from '../x/1.js';" });
  expect([circle.status, circle.stderr]).toEqual([1, expect.stringContaining('a/y/3.ts imports a/x/1.js')]);
});
