import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { workflowText } from '../../src/cli/setup/workflow-text.js';
import { parseConfig } from '../../src/schemas/parse-config.js';
import { repositoryWith } from '../support/in-folder.js';

const WORKFLOW = '.github/workflows/querydoc.yml';
const MIGRATIONS = { 'db: old/migrations/1_init.sql': 'CREATE TABLE ${app}.a (org_id int);' };

test('it writes what it detects, and overwrites only when forced', () => {
  const { root, run } = repositoryWith({ ...MIGRATIONS, '.querydoc.yml': 'mode: strict\n' });
  const read = (file: string) => readFileSync(join(root, file), 'utf8');

  expect(JSON.parse(run('init', '--format', 'json').stdout)).toMatchObject({
    written: [WORKFLOW],
    kept: ['.querydoc.yml'],
  });
  expect(read('.querydoc.yml')).toBe('mode: strict\n');

  expect(run('init', '--force', '--action', 'acme/querydoc@v1').status).toBe(0);
  expect(parseConfig(read('.querydoc.yml'), '.querydoc.yml')).toEqual({
    schema: 'db: old/migrations',
    variables: { app: 'public' },
    mode: 'verified',
  });
  expect(read('.querydoc.yml')).toContain('# protected_columns: [org_id]');
  expect(parse(read(WORKFLOW)).jobs.sql.steps.at(-1)).toEqual({ uses: 'acme/querydoc@v1' });
});

test('it does not write through a link that leaves the repository', () => {
  const [{ root, run }, outside] = [repositoryWith(MIGRATIONS), repositoryWith({})];
  symlinkSync(outside.root, join(root, '.github'));
  expect(run('init')).toMatchObject({ status: 2, stderr: expect.stringContaining('leads outside the repository') });
  expect(readdirSync(outside.root)).toEqual(['.git']);
});

test('a schema with PostGIS gets a clone server', () => {
  const { services, steps } = parse(workflowText('acme/querydoc@v1', 16)).jobs.sql;
  expect(services.clone.image).toMatch(/^postgis\/postgis:16-/);
  expect(steps.at(-1).with['clone-url']).toContain(services.clone.env.POSTGRES_PASSWORD);
});
