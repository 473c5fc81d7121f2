import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { dataFromTree } from '../../../src/clone-provisioning/data-source.js';
import { memoryTree } from '../../../src/extract/memory-source.js';
import { openTestbedFromSql } from '../../../src/clone-provisioning/testbeds/open-testbed.js';
import { ask, requireModel } from '../../../src/tools/ask/ask.js';
import { retrieveTables } from '../../../src/tools/ask/retrieve-tables.js';
import { asksToWrite } from '../../../src/tools/ask/write-request.js';
import { answerSchema } from '../../../src/schemas/answer.js';
import { openTestEngine } from '../../support/engines.js';
import { startModelStandIn } from '../../support/model-stand-in.js';

const SCHEMA = `
  CREATE TABLE regions (id int PRIMARY KEY, name text);
  CREATE TABLE offices (id int PRIMARY KEY, region_id int REFERENCES regions);
  CREATE TABLE teams (id int PRIMARY KEY, office_id int);
  CREATE TABLE invoices (id int PRIMARY KEY, team_id int REFERENCES teams, amount int);
  INSERT INTO regions VALUES (1, 'north'), (2, 'south'), (3, 'west');`;

let engine, testbed;
beforeAll(async () => {
  engine = await openTestEngine('postgres', { timeoutMs: 2000 });
  testbed = await openTestbedFromSql(engine, SCHEMA);
});
afterAll(async () => {
  await testbed.close();
  await engine.close();
});

async function asked(replies, options = {}, on = testbed) {
  const standIn = await startModelStandIn(
    replies.map((reply) => (typeof reply === 'string' ? { json: { sql: reply, refusal: null } } : reply)),
  );
  try {
    return {
      ...answerSchema.parse(await ask(on, 'Which regions are there?', { model: standIn.model, ...options })),
      requests: standIn.requests,
    };
  } finally {
    await standIn.close();
  }
}

test('critic and database faults go back to the model, and the third attempt answers', async () => {
  const answer = await asked(
    [
      'SELECT r.title FROM regions r',
      'SELECT name FROM regions GROUP BY length(name)',
      'SELECT name FROM regions ORDER BY id; -- done',
    ],
    { maxRows: 2 },
  );
  expect(answer).toMatchObject({
    verdict: 'ANSWERED',
    columns: ['name'],
    rows: [['north'], ['south']],
    truncated: true,
  });
  expect(answer.requests[2].input.earlier_attempts.map(({ feedback }) => feedback[0])).toMatchObject([
    { source: 'critic', code: 'unknown_column' },
    { source: 'database', code: '42803' },
  ]);
});

test('a cosmetic repeat uses no attempt', async () => {
  const answer = await asked([
    'SELECT 1 FROM nope',
    'select 1\nfrom NOPE',
    'SELECT 1 FROM regions, teams',
    'SELECT count(*) FROM regions',
  ]);
  expect([answer.verdict, answer.rows, answer.attempts.length]).toEqual(['ANSWERED', [['3']], 3]);
});

test('three faults, or endless repeats, end it', async () => {
  const endless = 'WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT * FROM n WHERE true) SELECT count(*) FROM n';
  const spent = await asked(['SELEC 1', 'SELECT 1 FROM regions WHERE name = NULL', endless, 'SELECT 1']);
  expect([spent.verdict, spent.attempts.map(({ feedback }) => feedback[0].code)]).toEqual([
    'OUT_OF_ATTEMPTS',
    ['syntax', 'null_comparison', '57014'],
  ]);
  expect(await asked(Array(20).fill('SELECT 1 FROM nope'))).toMatchObject({
    verdict: 'OUT_OF_ATTEMPTS',
    requests: { length: 4 },
  });
});

test.each([
  'DELETE FROM regions',
  'SELECT 1; DROP TABLE regions',
  'WITH gone AS (DELETE FROM regions RETURNING id) SELECT * FROM gone',
  'SELECT * INTO copy FROM regions',
  'SELECT * FROM regions FOR UPDATE',
  "SELECT set_config('transaction_read_only', 'off', false)",
  "SELECT query_to_xml('SELECT 1', true, true, '')",
])('a correction that turns into %s is refused, not repaired', async (sql) => {
  const answer = await asked(['SELECT 1 FROM nope', sql, 'SELECT 1']);
  expect([answer.verdict, answer.sql, answer.requests.length]).toEqual(['REFUSED', null, 2]);
});

test("an error that quotes the user's rows does not reach the model", async () => {
  const data = await dataFromTree(memoryTree({ 'towns.csv': 'name\nnorth\n' }), '.');
  const onUserData = await openTestbedFromSql(engine, 'CREATE TABLE towns (name text)', { data });
  const { requests } = await asked(['SELECT name::int FROM towns', 'SELECT 1'], {}, onUserData);
  await onUserData.close();
  expect(JSON.stringify(requests[1].input.earlier_attempts)).toContain('22P02');
  expect(JSON.stringify(requests)).not.toContain('north');
});

test('a model that refuses, is down or is not set is named as the cause', async () => {
  expect((await asked([{ refusal: 'No.' }])).verdict).toBe('REFUSED');
  await expect(asked([])).rejects.toThrow(/answered 500[^]*OPENAI_BASE_URL/);
  expect(requireModel).toThrow(/OPENAI_API_KEY/);
});

test.each([
  ['Please delete the old invoices', true],
  ['List the teams, then drop the table', true],
  ['UPDATE regions SET name = NULL', true],
  ['Update me on the invoices', false],
  ['Which teams were deleted?', false],
])('"%s" orders a change: %s', (question, expected) => expect(asksToWrite(question)).toBe(expected));

test('among 500 tables it finds the two named and the path between them, declared or not', () => {
  const [regions] = testbed.catalog.tables.filter(({ key }) => key === 'regions');
  const others = Array.from({ length: 496 }, (_, i) => {
    const name = `${['audit', 'region', 'invoice', 'report'][i % 4]}_${['log', 'draft', 'note'][i % 3]}_${i}`;
    return {
      ...regions,
      key: name,
      name,
      foreignKeys: [{ columns: ['id'], parent: i % 2 ? 'regions' : 'teams', parentColumns: ['id'] }],
    };
  });
  const { tables, links } = retrieveTables('What is the invoiced amount per region?', {
    ...testbed.catalog,
    tables: [...others, ...testbed.catalog.tables],
  });
  expect(tables.length).toBeLessThanOrEqual(8);
  expect(tables.map(({ key }) => key)).toEqual(expect.arrayContaining(['invoices', 'teams', 'offices', 'regions']));
  expect(links).toContainEqual(expect.objectContaining({ child: 'teams', parent: 'offices', declared: false }));
});
