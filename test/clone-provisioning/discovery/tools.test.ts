import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { discoverProjects } from '../../../src/clone-provisioning/discovery/discover.js';
import { openTestbed } from '../../../src/clone-provisioning/open-testbed.js';
import { memoryTree } from '../../../src/extract/memory-source.js';
import { openTestEngine } from '../../support/engines.js';

const cases: any[] = parse(readFileSync(new URL('fixtures/tools.yml', import.meta.url), 'utf8'));
const engine = await openTestEngine('postgres');
afterAll(() => engine.close());

test.each(cases)('$title', async ({ files, tool, scripts, down, tables }) => {
  const [project, ...others] = await discoverProjects(memoryTree(files));
  expect(others).toEqual([]);
  expect(project.tool).toBe(tool);
  expect(project.scripts.map(({ file, transaction }) => `${basename(file)} ${transaction}`)).toEqual(scripts);
  if (down) expect(project.scripts[0].down?.sql).toContain(down);

  const testbed = await openTestbed({ engine, project });
  await testbed.close();
  expect(testbed.gaps).toEqual([]);
  expect(testbed.catalog.tables.map(({ key }) => key).sort()).toEqual(tables);
});
