import { expect, test } from '@jest/globals';
import { memorySource } from '../../src/extract/memory-source.js';
import { claimsSameRows } from '../../src/review/policy/claims.js';
import { codes, shopReviewer } from '../support/reviewing.js';

const reviewed = shopReviewer();
const QUIET = { '.querydoc.yml': 'mode: evidence-only\nprotected_columns: [tenant_id]\n' };
const BEFORE = 'SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.id = 1';
const AFTER = BEFORE.replace('LEFT ', '');
const BROKEN = 'SELECT nope FROM orders';
const modified = (before, after, options) => reviewed({ ...QUIET, 'q.sql': before }, { 'q.sql': after }, options);

test.each([
  ['perf: simpler join', true],
  ['refactor(db)!: simpler join', true],
  ['performance: simpler join', false],
  ['fix: perf: simpler join', false],
])('the title "%s" claims to keep results: %s', (title, expected) => {
  expect(claimsSameRows(memorySource({}, {}, title))).toBe(expected);
});

test('the label claims it too', () => expect(claimsSameRows({ title: '', labels: ['querydoc:same-rows'] })).toBe(true));

test('changed rows are a note, and an error under a claim', async () => {
  expect(await modified(BEFORE, AFTER)).toMatchObject({
    conclusion: 'success',
    findings: [{ problems: [{ code: 'rows_differ', severity: 'note' }] }],
  });
  expect(codes(await modified(BEFORE, `-- querydoc: same-rows\n${AFTER}`))).toEqual(['error rows_differ']);
});

test('an acceptance clears the error until the statement changes', async () => {
  const options = { title: 'perf: simpler join' };
  const [{ statement_id, content_hash }] = (await modified(BEFORE, AFTER, options)).findings;
  const accepted = [{ statementId: statement_id, contentHash: content_hash, by: 'maintainer', byAuthor: true }];
  const cleared = await modified(BEFORE, AFTER, { ...options, accepted });
  expect([cleared.conclusion, cleared.findings[0].problems[0].accepted_by]).toEqual(['success', 'maintainer']);
  expect((await modified(BEFORE, `${AFTER} AND o.total > 0`, { ...options, accepted })).conclusion).toBe('failure');
});

test('a protected filter yields to no comment and not to its author', async () => {
  const before = 'SELECT id FROM orders WHERE tenant_id = $1 AND id = $2';
  const after =
    '-- querydoc: ignore protected_filter_changed trust me\nSELECT id FROM orders WHERE tenant_id = $1 OR id = $2';
  const first = await modified(before, after);
  expect(codes(first)).toContain('error protected_filter_changed');
  const word = {
    statementId: first.findings[0].statement_id,
    contentHash: first.findings[0].content_hash,
    by: 'someone',
  };
  expect((await modified(before, after, { accepted: [{ ...word, byAuthor: true }] })).conclusion).toBe('failure');
  expect(codes(await modified(before, after, { accepted: [{ ...word, byAuthor: false }] }))).toContain(
    'note protected_filter_changed',
  );
});

test.each([
  ['with no code', '-- querydoc: ignore', 'failure'],
  ['for the file', '-- querydoc: ignore-file', 'failure'],
  ['with no reason', '-- querydoc: ignore query_fails', 'failure'],
  ['with code and reason', '-- querydoc: ignore query_fails the column comes from a plugin', 'neutral'],
])('an ignore that the change adds %s gives %s', async (_, comment, conclusion) => {
  const report = await reviewed(QUIET, { 'q.sql': `${comment}\n${BROKEN}` });
  expect([report.conclusion, report.silenced.length]).toEqual([conclusion, conclusion === 'neutral' ? 1 : 0]);
});

test('an ignore that was already merged silences, and the report lists it', async () => {
  const report = await modified(
    '-- querydoc: ignore-file\nSELECT id FROM orders',
    `-- querydoc: ignore-file\n${BROKEN}`,
  );
  expect(report).toMatchObject({ conclusion: 'success', silenced: [{ code: 'query_fails', by: 'comment' }] });
});

test('no comment silences an unverified write', async () => {
  const comments = '-- querydoc: ignore query_fails why\n-- querydoc: ignore write_unverified why\n';
  expect(codes(await reviewed(QUIET, { 'q.sql': `${comments}DELETE FROM nope WHERE id = 1` }))).toEqual([
    'error write_unverified',
  ]);
});

test("the config is the base's", async () => {
  const off = 'severity:\n  query_fails: off\n';
  expect((await reviewed({}, { '.querydoc.yml': off, 'q.sql': BROKEN })).conclusion).toBe('failure');
  expect(await reviewed({ '.querydoc.yml': off }, { 'q.sql': BROKEN })).toMatchObject({
    conclusion: 'success',
    silenced: [{ by: 'config' }],
  });
  expect((await reviewed({ '.querydoc.yml': 'exclude: [q.sql]' }, { 'q.sql': BROKEN })).findings).toEqual([]);
});
