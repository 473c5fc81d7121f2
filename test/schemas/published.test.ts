import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { PROBLEM_CODES } from '../../src/schemas/problem-codes.js';
import { publishedSchemas } from '../../src/schemas/published.js';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test.each(Object.entries(publishedSchemas()))(
  'json-schemas/%s.json is current (npm run json-schemas)',
  (name, schema) => {
    expect(JSON.parse(read(`json-schemas/${name}.json`))).toEqual(schema);
  },
);

test('every problem code has its section in the manual', () => {
  expect([...read('docs/problems.md').matchAll(/^## (\w+)$/gm)].map(([, code]) => code)).toEqual(PROBLEM_CODES);
});
