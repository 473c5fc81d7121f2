// Scores migrations.jsonl on each engine, as `querydoc check --transaction file` would, beside squawk-cli.
// The PostgreSQL server is the one at QUERYDOC_CLONE_URL, and is left out without it.
// usage: npx tsx bench/migrations.ts DATA_FOLDER [pglite|postgres]
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '../src/clone-provisioning/engine.js';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { memorySource, memoryTree } from '../src/extract/memory-source.js';
import { review } from '../src/review/review.js';

interface Case {
  id: string;
  schema: string;
  migration: string;
  blocking: boolean;
  observed: { locks: Record<string, string>; rewrites: string[]; scans: string[]; error: string | null };
}

/** Its rules about locks and rewrites. Those about style, timeouts and breaking clients are not counted. */
const SQUAWK_RULES = [
  'adding-field-with-default',
  'adding-foreign-key-constraint',
  'adding-not-nullable-field',
  'adding-required-field',
  'adding-serial-primary-key-field',
  'ban-alter-domain-with-add-constraint',
  'ban-create-domain-with-constraint',
  'changing-column-type',
  'constraint-missing-not-valid',
  'disallowed-unique-constraint',
  'require-concurrent-index-creation',
  'require-concurrent-index-deletion',
  'require-concurrent-partition-detach',
  'require-concurrent-reindex',
];
const SQUAWK = fileURLToPath(new URL('../node_modules/.bin/squawk', import.meta.url));

function squawkFlags({ migration }: Case): boolean {
  const args = ['--reporter', 'json', '--assume-in-transaction', '--pg-version', '15.0'];
  const { stdout } = spawnSync(SQUAWK, args, { input: migration, encoding: 'utf8' });
  return JSON.parse(stdout).some(({ rule_name }: { rule_name: string }) => SQUAWK_RULES.includes(rule_name));
}

async function check(engine: Engine, { schema, migration }: Case) {
  const { findings } = await review(memorySource({}, { 'migration.sql': migration }), {
    looseFiles: true,
    overrides: { transaction: 'file' },
    externalSchema: { tree: memoryTree({ 'schema.sql': schema }), path: 'schema.sql' },
    borrowEngine: async () => engine,
  });
  const problems = findings.flatMap((finding) => finding.problems);
  const effects = findings.flatMap((finding) => finding.migration ?? []);
  const blocking = problems.filter(({ code }) => code === 'blocking_migration');
  return {
    blocking: blocking.length > 0,
    hasSafeWay: blocking.length > 0 && blocking.every(({ advice_sql }) => advice_sql),
    error: problems.find(({ code, severity }) => code === 'migration_fails' && severity === 'error')?.sqlstate ?? null,
    locks: effects.at(-1)?.locks ?? {},
    rewrites: [...new Set(effects.flatMap(({ rewrites }) => rewrites))].sort(),
    scans: [...new Set(effects.flatMap(({ scans }) => scans))].sort(),
  };
}

function printVerdicts(name: string, cases: Case[], flagged: boolean[]): void {
  const count = (blocking: boolean) => cases.filter((one, i) => one.blocking === blocking && flagged[i]).length;
  const blocking = cases.filter((one) => one.blocking).length;
  const right = cases.filter((one, i) => one.blocking === flagged[i]).length;
  console.log(
    `${name}: ${right} of ${cases.length} verdicts right; flags ${count(true)} of ${blocking} that block ` +
      `and ${count(false)} of ${cases.length - blocking} that don't`,
  );
}

async function score(engine: Engine, cases: Case[]): Promise<void> {
  const fields = ['rewrites', 'error', 'locks', 'scans'] as const;
  const results: Awaited<ReturnType<typeof check>>[] = [];
  for (const one of cases) {
    const result = await check(engine, one);
    results.push(result);
    const wrong = fields.filter((field) => !isDeepStrictEqual(result[field], one.observed[field]));
    if (wrong.length > 0 || result.blocking !== one.blocking)
      console.log(`  WRONG ${one.id}: ${JSON.stringify(result)}`);
  }
  const flagged = results.map(({ blocking }) => blocking);
  printVerdicts(`querydoc on ${(await engine.version()).label}`, cases, flagged);
  const right = (field: (typeof fields)[number]) =>
    cases.filter(({ observed }, i) => isDeepStrictEqual(results[i]?.[field], observed[field])).length;
  console.log(`  right in ${fields.map((field) => `${field}: ${right(field)}`).join(', ')}`);
  console.log(`  a safe way that ran is shown for ${results.filter(({ hasSafeWay }) => hasSafeWay).length}`);
}

const [data = '.', only] = process.argv.slice(2);
const lines = readFileSync(join(data, 'migrations.jsonl'), 'utf8').trim().split('\n');
const cases: Case[] = lines.map((line) => JSON.parse(line));
const cloneUrl = process.env.QUERYDOC_CLONE_URL;
for (const options of [
  { engine: 'pglite' as const },
  ...(cloneUrl ? [{ engine: 'postgres' as const, cloneUrl }] : []),
]) {
  if (only && only !== options.engine) continue;
  const engine = await openEngine(options);
  await score(engine, cases).finally(() => engine.close());
}
printVerdicts(spawnSync(SQUAWK, ['--version'], { encoding: 'utf8' }).stdout.trim(), cases, cases.map(squawkFlags));
console.log(
  'The labels come from observing PostgreSQL, as our verdicts do. squawk reads only the text, with no schema.',
);
