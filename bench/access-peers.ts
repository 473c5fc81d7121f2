// Scores pgrls and Supabase's splinter on sets of small pull requests, and on the tests' own cases when none is given.
// A tool warns when it has a security finding, of at least a warning, on the head and not on the base.
// pgrls also warns when its diff has a change that it calls dangerous, which is its default.
// usage: npx tsx bench/access-peers.ts PGRLS_PROGRAM SPLINTER_SQL [FILE…]
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { memorySource } from '../src/extract/memory-source.js';
import { ACCESS_CASES } from '../test/review/access-cases.js';
import { startPostgres } from '../test/support/services.js';
import { psql, schemaOf } from './support/confirm-access.js';

const [program = 'pgrls', splinterFile = 'splinter.sql', ...files] = process.argv.slice(2);
const splinter = readFileSync(splinterFile, 'utf8');
const lines = files.flatMap((file) => readFileSync(file, 'utf8').trim().split('\n'));
const cases = files.length > 0 ? lines.map((line) => JSON.parse(line)) : ACCESS_CASES;
const server = await startPostgres();
const urlOf = (database: string): string => Object.assign(new URL(server.url), { pathname: database }).href;
const pgrls = async (...args: string[]) =>
  JSON.parse((await promisify(execFile)(program, args).catch((failed) => failed)).stdout);

/** Builds a revision with its real roles, and gives what each tool says of it. */
async function inspect(schema: string, snapshot: string) {
  psql(server.url, 'CREATE DATABASE subject');
  const url = urlOf('subject');
  psql(url, `${schema};\nCREATE ROLE anon; CREATE ROLE authenticated;`);
  const schemas = psql(
    url,
    "SELECT string_agg(nspname, ',') FROM pg_namespace WHERE nspname IN ('public', 'api', 'storage')",
  ).stdout.trim();
  const source = ['--database-url', url, '--schemas', schemas];
  const [lint] = await Promise.all([
    pgrls('lint', ...source, '--format', 'json', '--min-severity', 'warning'),
    promisify(execFile)(program, ['snapshot', ...source, '--output', snapshot]),
  ]);
  const advice = psql(url, `\\pset recordsep_zero\nBEGIN; SET pgrst.db_schemas = 'public,api';\n${splinter};`);
  if (advice.stderr.includes('ERROR')) throw new Error(advice.stderr);
  psql(
    server.url,
    `DROP DATABASE subject; SELECT format('DROP ROLE %I', rolname) FROM pg_roles WHERE oid > 16383 \\gexec`,
  );
  return {
    pgrls: lint.violations
      .filter(({ rule_id }) => /^(SEC|VIEW)/.test(rule_id))
      .map(({ rule_id, location }) => `${rule_id} ${location}`),
    splinter: advice.stdout
      .split('\0')
      .filter((row) => /\|(WARN|ERROR)\|\w+\|\{[^}]*SECURITY/.test(row))
      .map((row) => row.split('|').at(-1)),
  };
}

const scores = { pgrls: { caught: 0, warned: 0 }, splinter: { caught: 0, warned: 0 } };
const bases = new Map<string, { file: string; said: Awaited<ReturnType<typeof inspect>> }>();
const folder = mkdtempSync(join(tmpdir(), 'querydoc-peers-'));
for (const { id, base, head, expect } of cases) {
  const source = memorySource(base, head, '');
  const [schema, file, headFile] = [
    await schemaOf(source.base),
    join(folder, `${bases.size}.json`),
    join(folder, 'head.json'),
  ];
  const before = bases.get(schema) ?? { file, said: await inspect(schema, file) };
  bases.set(schema, before);
  const after = await inspect(await schemaOf(source.head), headFile);
  const diff = await promisify(execFile)(program, ['diff', before.file, headFile]).then(
    () => [],
    (failed) => (failed.code === 1 ? ['diff'] : Promise.reject(failed)),
  );
  for (const tool of ['pgrls', 'splinter'] as const) {
    const news = [...after[tool].filter((one) => !before.said[tool].includes(one)), ...(tool === 'pgrls' ? diff : [])];
    scores[tool][expect === 'quiet' ? 'warned' : 'caught'] += Number(news.length > 0);
    console.log(`${tool} ${id} (${expect}): ${news.join('; ') || 'quiet'}`);
  }
}
const harmless = cases.filter(({ expect }) => expect === 'quiet').length;
console.log(JSON.stringify({ harmful: cases.length - harmless, harmless, ...scores }));
rmSync(folder, { recursive: true });
await server.stop();
