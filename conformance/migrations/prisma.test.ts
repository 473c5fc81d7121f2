import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { prismaCanSplit } from '../../src/discovery/tools/prisma.js';
import { run } from '../support/run.js';
import { fixturePath, install } from './pins.js';

// Prisma's own engine is a download from outside the registries, so the parser in it is run alone.
test('the statements for which Prisma sends a file whole are those that its parser cannot read', async () => {
  const statements = readFileSync(fixturePath('prisma-statements.sql'), 'utf8').trim().split('\n');
  const verdicts = (await run([await install.prismaSplitter(), ...statements])).trim().split('\n');
  expect(statements.map((sql) => `${prismaCanSplit(sql)} ${sql}`)).toEqual(
    statements.map((sql, at) => `${verdicts[at]} ${sql}`),
  );
});
