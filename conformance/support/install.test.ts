import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { folderWith } from '../../test/support/program.js';

process.env.QUERYDOC_TEST_TOOLS = folderWith({});
const { installed } = await import('./install.js');

test('runs that ask for a tool at once install it once, and again for other pins', async () => {
  let installs = 0;
  const ask = (version) => installed('tool', version, async () => installs++);
  const [first, second] = await Promise.all([ask('1.0'), ask('1.0')]);
  expect([second, installs]).toEqual([first, 1]);
  expect(await ask('2.0')).not.toBe(first);
});

test('an install that failed starts afresh', async () => {
  const broken = installed('half', 1, async (folder) => {
    writeFileSync(join(folder, 'part'), '');
    throw new Error('offline');
  });
  await expect(broken).rejects.toThrow('offline');
  expect(existsSync(join(await installed('half', 1, async () => {}), 'part'))).toBe(false);
});
