import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { discoverProjects } from '../../src/discovery/discover.js';
import { memorySource, memoryTree } from '../../src/extract/memory-source.js';
import { statementsOf } from '../../src/migrations/observe/script-statements.js';
import { transactionsOf } from '../../src/migrations/observe/transactions.js';
import { asDeployed } from '../../src/migrations/plan/as-deployed.js';
import { planMigrations } from '../../src/migrations/plan/plan-migrations.js';
import { review } from '../../src/review/review.js';
import { openTestEngine } from '../../test/support/engines.js';
import { withClient, withDatabase } from '../support/database.js';
import { deploy, runTool, watch, withCopy } from './deploy.js';
import { fixturePath } from './pins.js';
import { TOOLS, type Files, type Migration } from './tools.js';

const FIRST: Migration = {
  version: 10,
  title: 'first',
  sql: `CREATE TYPE kite_wind AS ENUM ('calm');
CREATE TABLE kite_log (id int PRIMARY KEY);
CREATE TABLE kites (id int PRIMARY KEY, span int, wind kite_wind, tail int, owner int, colour varchar(9), code int);
INSERT INTO kite_log SELECT generate_series(1, 50);
INSERT INTO kites SELECT n, n, 'calm', n, n, 'red', n FROM generate_series(1, 50) n;`,
};
/** One statement for each kind of safe way. The first three need no step outside a transaction. */
const BLOCKING = [
  'ALTER TABLE kites ADD CONSTRAINT wide CHECK (span > 0)',
  'ALTER TABLE kites ADD CONSTRAINT owned FOREIGN KEY (owner) REFERENCES kite_log',
  'ALTER TABLE kites ALTER colour SET NOT NULL',
  'CREATE INDEX kite_spans ON kites (span)',
  'ALTER TABLE kites ADD CONSTRAINT kite_codes UNIQUE (code)',
  'ALTER TABLE kites ADD token uuid NOT NULL DEFAULT gen_random_uuid()',
  'ALTER TABLE kites ALTER tail TYPE bigint',
  'REINDEX INDEX kites_pkey',
];
const NEVER_OUTSIDE = ['drizzle', 'kysely'];
const SHAPE = `SELECT array(
  SELECT concat_ws(' ', column_name, data_type, is_nullable, column_default) FROM information_schema.columns WHERE table_name = 'kites'
  UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'kites'::regclass AND contype <> 'n'
  UNION ALL SELECT pg_get_indexdef(indexrelid) || indisvalid FROM pg_index WHERE indrelid = 'kites'::regclass ORDER BY 1) AS shape`;

const cases: any[] = parse(readFileSync(fixturePath('deploys.yml'), 'utf8'));
const engine = await openTestEngine('postgres');
afterAll(() => engine.close());

const numbered = (migrations: Partial<Migration>[]) =>
  migrations.map((one, at) => ({ version: at + 12, title: `step${at}`, ...one }) as Migration);

async function problemsOf(base: Files, head: Files, budgetSeconds: number) {
  const gone = Object.keys(base).filter((file) => !(file in head));
  const edits = [
    ...Object.entries(head).filter(([file, text]) => base[file] !== text),
    ...gone.map((file) => [file, null]),
  ];
  const report = await review(memorySource(base, Object.fromEntries(edits)), {
    borrowEngine: async () => engine,
    budgetSeconds,
  });
  return report.findings.flatMap(({ problems }) => problems).filter(({ severity }) => severity !== 'note');
}

/** The transactions in which querydoc takes the tool to run what is new. */
async function modelled(name: string, base: Files, head: Files) {
  const [[before], [after]] = await Promise.all([base, head].map((files) => discoverProjects(memoryTree(files))));
  expect(after.tool).toBe(name);
  const { pending } = asDeployed(planMigrations(before, after), before, after);
  return transactionsOf(pending.map((script) => [script, statementsOf(script)]))
    .map(({ statements }) => statements.flatMap(({ sql }) => /kite\w*/.exec(sql)?.[0] ?? []))
    .filter((objects) => objects.length > 0);
}

describe.each(Object.entries(TOOLS))('%s', (name, tool) => {
  const base = tool.write([FIRST]);
  let [migrated, drop, dropped]: [string, () => void, Promise<void>] = ['', () => {}, Promise.resolve()];
  beforeAll(async () => {
    migrated = await new Promise(
      (lend) => (dropped = withDatabase((url) => (lend(url), new Promise((done) => (drop = done))))),
    );
    expect(await runTool(tool, base, migrated)).toMatchObject({ outcome: 'passes' });
    await watch(migrated);
  });
  afterAll(() => (drop(), dropped));

  test.each(cases.filter(({ tools }) => tools?.includes(name) ?? true))('$title', async (one) => {
    const is = (list: string) => one[list]?.includes(name) ?? false;
    const first = { ...FIRST, ...one.first, sql: (one.first?.comment ?? '') + FIRST.sql };
    const folders = new Set(Object.keys(base).map((file) => file.split('/')[0]));
    const own = Object.entries<string>(one.files ?? {}).filter(([file]) => folders.has(file.split('/')[0]));
    const head = {
      ...tool.write([first, ...numbered(one.migrations ?? [])], one.settings),
      ...Object.fromEntries(own),
    };

    const seen = await withCopy(migrated, (url) => deploy(tool, head, url));
    const outcome = is('hangs') ? 'hangs' : is('fails') || (one.passes && !is('passes')) ? 'fails' : 'passes';
    expect(`${seen.outcome}\n${seen.output}`).toMatch(new RegExp(`^${outcome}`));
    if (outcome === 'fails') expect(seen.output).toMatch(new RegExp(one.why, 'i'));

    const problems = await problemsOf(base, head, 0);
    const said = (code: string) => problems.filter((problem) => problem.code === code).map(({ severity }) => severity);
    if (one.first) return expect(said('migration_edited').length > 0).toBe(outcome === 'fails');
    expect([...new Set(said('migration_fails'))]).toEqual(
      { passes: [], fails: [one.severity ?? 'error'], hangs: ['warning'] }[outcome],
    );
    if (outcome !== 'passes') return;
    expect(said('migration_out_of_order').length > 0).toBe(is('skips'));
    expect(seen.transactions).toEqual(is('skips') ? [] : await modelled(name, base, head));
    if (one.blocks) expect([seen.blocked, said('blocking_migration').length > 0]).toEqual([is('blocks'), is('blocks')]);
  });

  test('every safe way that is printed deploys, blocks nothing and reaches the same schema', async () => {
    const unsafe = numbered(BLOCKING.map((sql) => ({ sql: `${sql};` })));
    const problems = await problemsOf(base, tool.write([FIRST, ...unsafe]), 600);
    const ways = problems.flatMap(({ advice_sql }) => advice_sql ?? []);
    expect(ways).toHaveLength(NEVER_OUTSIDE.includes(name) ? 3 : BLOCKING.length);

    const advice = ways.join('\n\n');
    const parts = advice.split(/\n\n/).filter((part) => !part.startsWith('-- Pending'));
    const safe = numbered(parts.map((sql) => ({ sql: `${sql}\n`, how: /^-- (A m|M)igration.*/m.exec(sql)![0] })));
    // Where the advice asks for a deploy each, each gets one.
    const ends = advice.includes('deploy each of these on its own') ? safe.map((_, at) => at + 1) : [safe.length];
    const shapeOf = (url: string) => withClient(url, async (client) => (await client.query(SHAPE)).rows[0].shape);
    const reached = await withCopy(migrated, async (url) => {
      for (const end of ends) {
        const { outcome, blocked, output } = await deploy(
          tool,
          tool.write([FIRST, ...safe.slice(0, end)], advice),
          url,
        );
        expect(`${outcome} ${blocked}\n${output}`).toMatch(/^passes false/);
      }
      return shapeOf(url);
    });
    await withCopy(migrated, async (url) => {
      await withClient(url, (client) => client.query(BLOCKING.slice(0, ways.length).join(';')));
      expect(reached).toEqual(await shapeOf(url));
    });
  });
});
