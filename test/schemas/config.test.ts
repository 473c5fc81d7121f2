import { expect, test } from '@jest/globals';
import { memoryTree } from '../../src/extract/memory-source.js';
import { pathFilter, readConfig } from '../../src/review/config/read-config.js';

const read = (content) => readConfig(memoryTree({ '.querydoc.yml': content }));
const text = 'mode: strict\nprotected_columns: tenant_id\nseverity:\n  slower: off\nexclude:\n';
const expected = { mode: 'strict', protected_columns: ['tenant_id'], severity: { slower: 'off' } };

test.each([
  ['plain', text],
  ['with a BOM and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['as UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
])('reads a config saved %s', async (_, content) => expect(await read(content)).toEqual(expected));

test.each([
  ...['"15"', '15.4', '15.4.1', 'v15', 'postgres:15-alpine'].map((one) => [
    `postgres_version: ${one}`,
    { postgres_version: 15 },
  ]),
  [
    'severity: { Slower: ERROR, data-loss: warn, missing_index: false, rows_differ: }',
    { severity: { slower: 'error', data_loss: 'warning', missing_index: 'off' } },
  ],
  ['Engine: PostgreSQL\nmode: evidence_only', { engine: 'postgres', mode: 'evidence-only' }],
  ['showUserRows: "false"\nallow-narrowing: Yes', { show_user_rows: false, allow_narrowing: true }],
  ['time_zone: Europe/Paris\ncollation: en_US.UTF-8', { time_zone: 'Europe/Paris', collation: 'en-US' }],
  ['collation: C.UTF-8', { collation: 'C' }],
  ['collation: de-x-icu', { collation: 'de' }],
  ['protected_columns: tenant_id, org_id', { protected_columns: ['tenant_id', 'org_id'] }],
  ['exclude:\n  - Old\n  -\nvariables: { Schema: ON }', { exclude: ['Old'], variables: { Schema: 'ON' } }],
])('%j is read as it is meant', async (content, meant) => expect(await read(content)).toEqual(meant));

test.each([
  ['postgres_version: latest', /postgres_version: give a version/],
  ['postgres_version: 150004', /postgres_version: give a version/],
  ['time_zone: Europe/Pariss', /time_zone: give the name/],
  ['time_zone: "+02:00"', /time_zone: give the name/],
  ['collation: utf8mb4_general_ci', /collation: give C/],
  ['show_user_rows: maybe', /show_user_rows/],
  ['Mode: strict\nmode: verified', /"Mode"/],
  ['Schema: ../other', /leads outside/],
])('%j is refused', (content, cause) => expect(read(content)).rejects.toThrow(cause));

test('an empty config is no config', async () => expect(await read('# nothing yet\n')).toEqual({}));

test('all faults come at once', async () => {
  const error = await read('mode: fast\nshema: db\nschema: ../other\nseverity:\n  slow: error\n').catch(
    (thrown) => thrown,
  );
  expect(error.name).toBe('UserError');
  for (const fault of ['mode:', 'shema', 'leads outside', 'slow']) expect(error.message).toContain(fault);
});

test('broken YAML is named by its line', () =>
  expect(read('mode: strict\n  a: [')).rejects.toThrow(/not valid YAML.*line/));

test('globs cover folders, and a bare pattern matches at any depth', async () => {
  const reviews = await pathFilter({ include: ['app', 'db/**'], exclude: ['*.gen.sql', './app/old/'] });
  const paths = ['app/q.sql', 'app/x/q.gen.sql', 'app/old/q.sql', 'db/.hidden/1.sql', 'other/q.sql'];
  expect(paths.filter(reviews)).toEqual(['app/q.sql', 'db/.hidden/1.sql']);
});
