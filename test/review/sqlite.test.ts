import { afterAll, expect, test } from '@jest/globals';
import { discoverProjects } from '../../src/discovery/discover.js';
import { memorySource, memoryTree } from '../../src/extract/memory-source.js';
import { review } from '../../src/review/review.js';
import { reportSchema } from '../../src/schemas/report.js';
import { openTestEngine } from '../support/engines.js';
import { codes } from '../support/reviewing.js';

const SCHEMA = `
CREATE TABLE clubs (id INTEGER PRIMARY KEY AUTOINCREMENT, town TEXT NOT NULL);
CREATE TABLE rowers (id INTEGER PRIMARY KEY, clubId INTEGER NOT NULL REFERENCES clubs ON DELETE CASCADE, bib TEXT, side TEXT, kilos INTEGER CHECK (kilos > 0));
`;
const D1 = { 'wrangler.toml': '[[d1_databases]]', 'migrations/1_start.sql': SCHEMA };
const CLUB = 'clubId INTEGER NOT NULL REFERENCES clubs ON DELETE CASCADE';
const KILOS = 'kilos INTEGER CHECK (kilos > 0)';
const rebuild = (table, columns, copy = 'SELECT *') =>
  `CREATE TABLE next (id INTEGER PRIMARY KEY, ${columns});\nINSERT INTO next ${copy} FROM ${table};\nDROP TABLE ${table};\nALTER TABLE next RENAME TO ${table};\n`;
const CLUBS = rebuild('clubs', 'town TEXT');
const KEYS_OFF = `PRAGMA foreign_keys = OFF;\n${CLUBS}PRAGMA foreign_keys = ON;\n`;

const engines = {};
afterAll(() => Promise.all(Object.values(engines).map(async (engine: any) => (await engine).close())));

async function reviewed(base, head, options = {}) {
  const borrowEngine = ({ engine = 'postgres' }) => (engines[engine] ??= openTestEngine(engine as any));
  return reportSchema.parse(await review(memorySource(base, head, ''), { borrowEngine, ...options }));
}
const problemsIn = (report) => report.findings.flatMap(({ problems }) => problems);

const goose = (open, marker = '') => [
  { 'main.go': `package main\nfunc open() { ${open} }`, 'db/1_start.sql': `-- +goose Up${SCHEMA}` },
  { 'db/2_town.sql': `${marker}-- +goose Up\n${KEYS_OFF}` },
];
const inFolder = (files, start, next) => [{ ...files, [start]: SCHEMA }, { [next]: KEYS_OFF }];
const drizzle = (driver) => {
  const journal = (...tags) => ({
    'drizzle/meta/_journal.json': JSON.stringify({
      dialect: 'sqlite',
      entries: tags.map((tag, when) => ({ tag, when })),
    }),
  });
  const [base, head] = inFolder(
    { 'package.json': `{"dependencies": {"${driver}": "1"}}` },
    'drizzle/0_a.sql',
    'drizzle/1_b.sql',
  );
  return [
    { ...base, ...journal('0_a') },
    { ...head, ...journal('0_a', '1_b') },
  ];
};
const migrate = (url) =>
  inFolder(
    { 'go.mod': 'golang-migrate', Makefile: `migrate -database ${url}` },
    'migrations/1_a.up.sql',
    'migrations/2_b.up.sql',
  );

test.each([
  ['D1', true, inFolder(D1, 'migrations/1_start.sql', 'migrations/2_b.sql')],
  ['goose with keys on', true, goose('sql.Open("sqlite3", "a.db?_fk=1")')],
  ['goose with keys off', false, goose('sql.Open("sqlite3", "a.db")')],
  [
    'goose with no transaction',
    false,
    goose('sql.Open("sqlite", "a.db?_pragma=foreign_keys(1)")', '-- +goose NO TRANSACTION\n'),
  ],
  ['golang-migrate', true, migrate('sqlite3://a.db?_foreign_keys=on')],
  ['golang-migrate with no transaction', false, migrate('sqlite3://a.db?_foreign_keys=on&x-no-tx-wrap=true')],
  [
    'sqlx',
    true,
    inFolder({ 'Cargo.toml': 'sqlx = { features = ["sqlite"] }' }, 'migrations/1_a.sql', 'migrations/2_b.sql'),
  ],
  ['Diesel', false, inFolder({ '.env': 'DATABASE_URL=app.db' }, 'migrations/1_a/up.sql', 'migrations/2_b/up.sql')],
  ['Prisma', false, inFolder({}, 'prisma/migrations/1_a/migration.sql', 'prisma/migrations/2_b/migration.sql')],
  ['Drizzle on better-sqlite3', true, drizzle('better-sqlite3')],
  ['Drizzle on libSQL', false, drizzle('@libsql/client')],
])("under %s, a parent's rebuild loses its children: %s", async (_, loses, [base, head]) => {
  const report = await reviewed(base, head);
  expect([codes(report), report.conclusion]).toEqual(loses ? [['warning data_loss'], 'neutral'] : [[], 'success']);
  if (!loses) return;
  const [{ message, advice_sql }] = problemsIn(report);
  expect(message).toMatch(/deletes rows of `rowers`.*does nothing inside a transaction/);
  const mended = Object.entries(head).map(([file, text]) => [file, file.endsWith('.sql') ? advice_sql : text]);
  expect(codes(await reviewed(base, Object.fromEntries(mended)))).toEqual([]);
});

const TRIGGER = 'CREATE TRIGGER weighed AFTER UPDATE ON rowers BEGIN UPDATE clubs SET town = town; END;\n';
const SAME = `${CLUB}, bib TEXT, side TEXT, ${KILOS}`;

test.each([
  ['a faithful rebuild', rebuild('rowers', SAME), null],
  ['one that makes its trigger again', rebuild('rowers', SAME) + TRIGGER, null, TRIGGER],
  ['one that is only there to drop a CHECK', rebuild('rowers', `${CLUB}, bib TEXT, side TEXT, kilos INTEGER`), null],
  [
    'one that fills in NULLs',
    rebuild(
      'rowers',
      `${CLUB}, bib TEXT NOT NULL, side TEXT, ${KILOS}`,
      "SELECT id, clubId, coalesce(bib, ''), side, kilos",
    ),
    null,
  ],
  ['one that renames a column', rebuild('rowers', `${CLUB}, number TEXT, side TEXT, ${KILOS}`), null],
  [
    'an index that is dropped by name',
    `DROP INDEX by_bib;\n${rebuild('rowers', SAME)}`,
    null,
    'CREATE INDEX by_bib ON rowers (bib);',
  ],
  ['a delete that names its rows', 'DELETE FROM rowers WHERE kilos > 90;', null],
  [
    'columns in another order',
    rebuild('rowers', `${CLUB}, side TEXT, bib TEXT, ${KILOS}`),
    /data_loss.*`bib` gets the values of `side`/,
  ],
  [
    'a column left out of the copy',
    rebuild('rowers', SAME, '(id, clubId, bib, kilos) SELECT id, clubId, bib, kilos'),
    /data_loss.*leaves out `rowers.side`/,
  ],
  [
    'a copy that passes over rows',
    rebuild('rowers', `${CLUB}, bib TEXT NOT NULL, side TEXT, ${KILOS}`).replace('INSERT', 'INSERT OR IGNORE'),
    /data_loss.*leaves out rows/,
  ],
  ['text that becomes a number', rebuild('rowers', `${CLUB}, bib INTEGER, side TEXT, ${KILOS}`), /data_loss.*`007`/],
  [
    'a new column that the copy reads',
    rebuild('rowers', `${SAME}, oar TEXT`, 'SELECT "id", "clubId", "bib", "side", "kilos", "oar"'),
    /data_loss.*fills `oar` with the text/,
  ],
  ['a dropped column', 'ALTER TABLE rowers DROP COLUMN side;', /data_loss.*`rowers.side`/],
  ['a dropped table', 'DROP TABLE rowers;', /data_loss.*every row/],
  ['a lost trigger', rebuild('rowers', SAME), /schema_lost.*trigger `weighed`/, TRIGGER],
  [
    'a lost key and CHECK',
    rebuild('rowers', 'clubId INTEGER NOT NULL, bib TEXT, side TEXT, kilos INTEGER, oar TEXT', 'SELECT *, NULL'),
    /schema_lost.*CHECK \(kilos > 0\).*foreign key/,
  ],
  [
    'an index that IF NOT EXISTS leaves on the old table',
    `ALTER TABLE rowers RENAME TO old;\nCREATE TABLE rowers (id INTEGER PRIMARY KEY, ${SAME});\nCREATE INDEX IF NOT EXISTS by_bib ON rowers (bib);\nINSERT INTO rowers SELECT * FROM old;\nDROP TABLE old;`,
    /schema_lost.*`by_bib`/,
    'CREATE INDEX by_bib ON rowers (bib);',
  ],
  [
    'a tighter CHECK',
    rebuild('rowers', `${CLUB}, bib TEXT, side TEXT, kilos INTEGER CHECK (kilos <> 4321)`),
    /warning migration_fails.*CHECK constraint/,
  ],
  ['a unique index', 'CREATE UNIQUE INDEX one_bib ON rowers (bib);', /warning migration_fails.*UNIQUE constraint/],
  [
    'a default that is no constant',
    'ALTER TABLE clubs ADD made TEXT DEFAULT CURRENT_TIMESTAMP;',
    /warning migration_fails.*non-constant/,
  ],
  ['VACUUM in the transaction', 'VACUUM;', /error migration_fails.*within a transaction/],
  [
    'a trigger on a column that is not there',
    'CREATE TRIGGER t AFTER DELETE ON rowers BEGIN UPDATE clubs SET gone = 1; END;',
    /error \w+_fails.*no such column: gone/,
  ],
])('a migration with %s', async (_, sql, expected, more = '') => {
  const report = await reviewed({ ...D1, 'migrations/1_start.sql': SCHEMA + more }, { 'migrations/2_next.sql': sql });
  const said = problemsIn(report).map(({ severity, code, message }) => `${severity} ${code} ${message}`);
  expect(said).toEqual(expected ? [expect.stringMatching(expected)] : []);
  if (!expected) expect(report.conclusion).toBe('success');
});

test('a renamed column breaks its queries, also where double quotes hide it', async () => {
  const source =
    'export const read = (db: D1Database) => [db.prepare("SELECT `bib` FROM rowers LIMIT ?1, 5"), db.prepare(\'SELECT lower("bib") FROM rowers\')];';
  const report = await reviewed(
    { ...D1, 'src/read.ts': source },
    { 'migrations/2_next.sql': 'ALTER TABLE rowers RENAME bib TO number;' },
  );
  expect(problemsIn(report).map(({ message }) => message)).toEqual([
    expect.stringContaining('no such column: bib'),
    expect.stringContaining('takes the double-quoted name for a string'),
  ]);
});

test('a tenant filter is guarded whatever the case of its name', async () => {
  const base = {
    ...D1,
    '.querydoc.yml': 'protected_columns: [clubId]\nmode: evidence-only',
    'q.sql': 'SELECT bib FROM rowers WHERE "clubId" = ? AND id = ?',
  };
  expect(codes(await reviewed(base, { 'q.sql': 'SELECT bib FROM rowers WHERE id = ?' }))).toContain(
    'error protected_filter_changed',
  );
});

test("an index is advised in SQLite's words", async () => {
  const report = await reviewed(D1, { 'q.sql': 'SELECT id FROM rowers WHERE bib = :bib' });
  expect(problemsIn(report)).toMatchObject([
    { code: 'missing_index', advice_sql: 'CREATE INDEX rowers_bib ON rowers (bib);' },
  ]);
});

test('a SQLite set and a PostgreSQL set are each reviewed on their own engine', async () => {
  const base = {
    'db/sqlite/migrations/1_a.sql': SCHEMA,
    'db/postgres/migrations/1_a.sql': 'CREATE TABLE clubs (id bigserial, town text);',
  };
  const head = { 'db/sqlite/q.sql': 'SELECT now() FROM clubs', 'db/postgres/q.sql': 'SELECT unixepoch() FROM clubs' };
  const { findings } = await reviewed(base, head);
  expect(Object.fromEntries(findings.map(({ file, problems }) => [file, problems[0]?.message]))).toEqual({
    'db/sqlite/q.sql': expect.stringContaining('no such function: now'),
    'db/postgres/q.sql': expect.stringContaining('function unixepoch() does not exist'),
  });
});

test.each([
  ["Python's own driver", { 'schema.sql': 'CREATE TABLE a (b text)', 'app.py': 'import sqlite3' }, ['sqlite']],
  [
    'that driver beside another',
    { 'schema.sql': 'CREATE TABLE a (b text)', 'app.py': 'import sqlite3\nimport psycopg' },
    ['postgres'],
  ],
  ['backticks under D1', { ...D1, 'migrations/1_start.sql': 'CREATE TABLE `a` (`b` text)' }, ['sqlite']],
  [
    "MySQL's own words under D1",
    { ...D1, 'migrations/1_start.sql': 'CREATE TABLE `a` (b int AUTO_INCREMENT)' },
    ['mysql'],
  ],
  [
    'both forms in one folder',
    {
      'migrations/1_a.postgres.up.sql': 'CREATE TABLE a (b text)',
      'migrations/1_a.sqlite3.up.sql': 'CREATE TABLE a (b text)',
    },
    ['postgres', 'sqlite'],
  ],
])('the dialect is told from %s', async (_, files, dialects) => {
  expect((await discoverProjects(memoryTree(files))).map(({ dialect }) => dialect)).toEqual(dialects);
});
