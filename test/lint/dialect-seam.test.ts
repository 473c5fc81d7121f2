import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';

const REFUSED = [
  "error.code === '42P01'",
  "({ '23505': 'duplicate' })",
  "engine.dialect.name === 'postgres'",
  "engine.name !== 'pglite'",
  "['duckdb', 'sqlite'].includes(name)",
  "names.includes('mysql')",
  "switch (name) { case 'duckdb': }",
];
const ALLOWED = ["error.is('missing_table')", 'engine.can.savepoints', "open({ engine: 'duckdb' })", "size('10000')"];

/** The lines that the rule reports, for each path. ESLint loads its config in a way that jest can't host. */
function reportedLines(code: string, paths: string[]): number[][] {
  const script = `
    const eslint = new (await import('eslint')).ESLint();
    const [code, ...paths] = process.argv.slice(1);
    const results = await Promise.all(paths.map((filePath) => eslint.lintText(code, { filePath })));
    console.log(JSON.stringify(results.map(([{ messages }]) =>
      [...new Set(messages.filter(({ ruleId }) => ruleId === 'querydoc/dialect-seam').map(({ line }) => line))])));`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script, code, ...paths]).toString());
}

test("SQLSTATEs and tests of a dialect's name are refused outside the dialects' folders", () => {
  const refused = REFUSED.map((_, i) => i + 1);
  const paths = [
    'src/verify/any.ts',
    'src/clone-provisioning/engines/resources/any.ts',
    'src/sql/dialects/postgres/any.ts',
    'src/clone-provisioning/engines/duckdb/any.ts',
  ];
  expect(reportedLines([...REFUSED, ...ALLOWED].join(';\n'), paths)).toEqual([refused, refused, [], []]);
}, 60_000);
