import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { discoverProjects } from '../../src/discovery/discover.js';
import { ONE_QUERY } from '../../src/discovery/scripts/transaction-rules.js';
import { openTestbed } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { memoryTree } from '../../src/extract/memory-source.js';
import { openTestEngine } from '../support/engines.js';

const cases: any[] = parse(readFileSync(new URL('fixtures/tools.yml', import.meta.url), 'utf8'));
const engine = await openTestEngine('postgres');
afterAll(() => engine.close());

/** `whole` is one query, with no transaction of the tool's own. */
const howRun = ({ transaction, queries }: any) =>
  transaction === 'statement' && queries === ONE_QUERY ? 'whole' : transaction;

test.each(cases)('$title', async ({ files, tool, scripts, down, tables }) => {
  const [project, ...others] = await discoverProjects(memoryTree(files));
  expect(others).toEqual([]);
  expect(project.tool).toBe(tool);
  expect(project.scripts.map((script) => `${basename(script.file)} ${howRun(script)}`)).toEqual(scripts);
  if (down) expect(project.scripts[0].down?.sql).toContain(down);

  const testbed = await openTestbed({ engine, project });
  await testbed.close();
  expect(testbed.gaps).toEqual([]);
  expect(testbed.catalog.tables.map(({ key }) => key).sort()).toEqual(tables);
});

test.each([
  ['pg_dump', (name, type) => `--\n-- Name: ${name}; Type: ${type}; Schema: public; Owner: -\n--\n\n`],
  ['its author', (name) => `-- name: ${name}\n`],
])('the comments with which %s heads each object lose none of them', async (_, head) => {
  const sql = `${head('a', 'TABLE')}CREATE TABLE public.a (id int NOT NULL, parent int);
${head('a_id', 'DEFAULT')}ALTER TABLE ONLY public.a ALTER COLUMN id SET DEFAULT 7;
${head('a_pkey', 'CONSTRAINT')}ALTER TABLE ONLY public.a
    ADD CONSTRAINT a_pkey PRIMARY KEY (id);
${head('a_fkey', 'FK CONSTRAINT')}ALTER TABLE ONLY public.a
    ADD CONSTRAINT a_fkey FOREIGN KEY (parent) REFERENCES public.a(id);
`;
  const [project] = await discoverProjects(memoryTree({ 'db/schema.sql': sql }));
  expect(project.files).toEqual(['db/schema.sql']);
  const testbed = await openTestbed({ engine, project });
  await testbed.close();
  expect(testbed.catalog.tables).toMatchObject([
    { columns: [{ default: '7' }, {}], indexes: [{ primary: true }], foreignKeys: [{ parent: 'a' }] },
  ]);
});
