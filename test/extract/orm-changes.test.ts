import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { memorySource, type Files } from '../../src/extract/memory-source.js';
import { findOrmChanges } from '../../src/extract/orm/orm-changes.js';
import { review } from '../../src/review/review.js';
import { CASES, PROJECT } from './orm-cases.js';

const changesOf = (base: Files, edits: Record<string, string | null>) =>
  findOrmChanges(memorySource({ ...PROJECT, ...base }, edits), () => true);
const CALL = 'prisma.quote.findMany({ where: { org } })';

describe('changed ORM code', () => {
  test.each(CASES.map((one) => [`${one[1]}: ${one[0]}: ${one[5] ?? 'silent'}`, one] as const))(
    '%s',
    async (_title, [, path, text, old, now, listed]) => {
      expect(text).toContain(old);
      const changes = await changesOf({ [path]: text }, { [path]: text.replace(old, now) });
      expect([...new Set(changes.map(({ orm, kind }) => `${orm} ${kind}`))]).toEqual(listed ? [listed] : []);
    },
  );

  test('an item has its lines at the base and at the head', async () => {
    const before = 'function list() {\n  return prisma.quote.findMany({\n    where: { org },\n  });\n}\n';
    const after = '\n\nfunction list() {\n  return prisma.quote.findMany();\n}\n';
    expect(await changesOf({ 'a.ts': before }, { 'a.ts': after })).toEqual([
      {
        orm: 'Prisma',
        kind: 'call',
        before: { file: 'a.ts', line: 2, endLine: 4, within: { line: 1, endLine: 5 } },
        after: { file: 'a.ts', line: 4, endLine: 4, within: { line: 3, endLine: 5 } },
      },
    ]);
  });

  test('of two equal calls, the edited one is named', async () => {
    const changes = await changesOf({ 'a.ts': `${CALL};\n${CALL};` }, { 'a.ts': `prisma.quote.findMany();\n${CALL};` });
    expect(changes).toMatchObject([{ before: { line: 1 }, after: { line: 1 } }]);
  });

  test('a function that moves to another file is silent', async () => {
    const text = `export const list = () => ${CALL};`;
    expect(await changesOf({ 'a.ts': text }, { 'a.ts': null, 'b.ts': text })).toEqual([]);
  });

  test('a filter that moves to another query is listed at both', async () => {
    const text = (one: string, two: string) =>
      `def one():\n    q = A.objects.all()\n    ${one}\ndef two():\n    q = B.objects.all()\n    ${two}\n`;
    const step = 'q = q.filter(org=org)';
    expect(await changesOf({ 'a.py': text(step, 'pass') }, { 'a.py': text('pass', step) })).toHaveLength(2);
  });

  test('a file too deeply nested to take apart is listed whole', async () => {
    const text = `${'['.repeat(30_000)}${CALL}${']'.repeat(30_000)}`;
    expect(await changesOf({}, { 'a.js': text })).toMatchObject([{ before: null, after: { line: 1 } }]);
  });

  test('a file cut off anywhere is read without an error, and lines added above it change nothing', async () => {
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...CASES), fc.nat(), async ([, path, whole], cut) => {
        const text = whole.slice(0, cut % whole.length);
        await changesOf({ [path]: whole }, { [path]: text });
        expect(await changesOf({ [path]: whole }, { [path]: `${whole.replace(/\n/g, ' \r\n')}\n` })).toEqual([]);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe('a review', () => {
  test('is neutral for ORM code, starts no engine, and says once how to have it run', async () => {
    const report = await review(memorySource(PROJECT, { 'a.ts': CALL, 'b.ts': `\n${CALL}` }));
    expect(report).toMatchObject({ conclusion: 'neutral', engine: null, findings: [] });
    expect(report.skipped.map(({ file, line, reason }) => [file, line, reason])).toEqual([
      ['a.ts', 1, 'orm_code'],
      ['b.ts', 2, 'orm_code'],
    ]);
    expect(report.notes).toEqual([expect.stringMatching(/--setup.*--migrate.*--run/)]);
  });

  test('leaves out what the config excludes', async () => {
    const report = await review(memorySource(PROJECT, { 'tools/a.ts': CALL }), { config: { exclude: ['tools'] } });
    expect(report).toMatchObject({ conclusion: 'success', skipped: [], notes: [] });
  });
});
