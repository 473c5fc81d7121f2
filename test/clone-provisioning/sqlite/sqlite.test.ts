import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { dataFromDisk } from '../../../src/clone-provisioning/data-source.js';
import { openTestbedFromSql } from '../../../src/clone-provisioning/testbeds/open-testbed.js';
import { inSyntax } from '../../../src/sql/syntax.js';
import { compareStatements } from '../../../src/verify/compare.js';
import { openTestEngine } from '../../support/engines.js';
import { folderWith } from '../../support/program.js';

const SCHEMA = `
  CREATE TABLE "Clubs" (id INTEGER PRIMARY KEY, "shortName" VARCHAR(9) NOT NULL UNIQUE COLLATE NOCASE, crest BLOB, captain REFERENCES rowers);
  CREATE TABLE rowers (id INTEGER PRIMARY KEY, club INTEGER NOT NULL REFERENCES clubs ON DELETE CASCADE, bib TEXT,
    "index" INTEGER CHECK ("index" BETWEEN 1 AND 8), is_cox BOOLEAN NOT NULL DEFAULT false, joined_at TEXT, born DATE,
    low REAL, high REAL, CHECK (low < high));
  CREATE TABLE seats (rower INTEGER REFERENCES rowers, boat TEXT, PRIMARY KEY (rower, boat)) WITHOUT ROWID, STRICT;`;

let engine;
beforeAll(async () => void (engine = await openTestEngine('sqlite')));
afterAll(() => engine.close());

const withTestbed = (ddl, use, options = {}) =>
  inSyntax(engine.dialect.syntax, async () => {
    const testbed = await openTestbedFromSql(engine, ddl, options);
    return use(testbed).finally(() => testbed.close());
  });
const rowsIn = (testbed, sql) => testbed.withRows({ size: 'small' }, async (clone) => (await clone.query(sql)).rows);

test('SQL reaches no file and no extension, and lifts no limit', () =>
  engine.withClone(null, async (clone) => {
    const file = join(folderWith({}), 'out.db');
    const refused = [
      `ATTACH '${file}' AS a`,
      `ATTACH '${file}' || '' AS a`,
      `VACUUM INTO '${file}'`,
      `SELECT load_extension('${file}')`,
    ];
    expect((await clone.batch(refused.map((sql) => ({ sql })))).map(({ kind }) => kind)).toEqual(
      refused.map(() => 'permission'),
    );
    expect(existsSync(file)).toBe(false);
    const limit = () => clone.query('PRAGMA max_page_count').then(({ rows }) => rows);
    const before = await limit();
    await clone.batch([{ sql: 'PRAGMA max_page_count = 4000000000' }]);
    expect(await limit()).toEqual(before);
    await clone.query('VACUUM');
  }));

test('a statement is stopped at the memory limit, and the clone comes back', async () => {
  process.env.QUERYDOC_MAX_MEMORY_MB = '300';
  const small = await openTestEngine('sqlite').finally(() => delete process.env.QUERYDOC_MAX_MEMORY_MB);
  try {
    await small.withClone(null, async (clone) => {
      const hoard =
        'WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT zeroblob(1000000) || i FROM n ORDER BY -i';
      await expect(clone.query(hoard)).rejects.toMatchObject({ kind: 'memory_limit' });
      expect([(await clone.query('SELECT 1')).rows, clone.generation]).toEqual([[['1']], 1]);
    });
  } finally {
    await small.close();
  }
});

test("a trigger that rolls back leaves the caller's transaction open, and keeps its text", () => {
  const trigger = "CREATE TRIGGER t BEFORE INSERT ON a BEGIN SELECT RAISE(ROLLBACK, 'no'); END";
  return withTestbed(`CREATE TABLE a (b); ${trigger}`, async (testbed) => {
    const steps = ['SAVEPOINT s', 'INSERT INTO a VALUES (1)', 'RELEASE s'].map((sql) => ({ sql }));
    const results = await testbed.withSchema((clone) => clone.batch(steps));
    expect(results.map(({ message }) => message)).toEqual([undefined, 'no', undefined]);
    expect(testbed.catalog.tables[0].triggers[0].definition).toBe(trigger);
  });
});

test('FTS5, JSON and R-tree work, and their inner tables stay out of the catalog', () =>
  withTestbed(
    `CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('{"oar": 2}');
     CREATE VIRTUAL TABLE places USING rtree(id, low, high); INSERT INTO places VALUES (7, 1, 3);`,
    async (testbed) => {
      expect(testbed.catalog.tables.map(({ name }) => name)).toEqual(['notes', 'places']);
      expect(await rowsIn(testbed, "SELECT body ->> 'oar', id FROM notes('oar'), places WHERE low < 2")).toEqual([
        ['2', '7'],
      ]);
    },
  ));

test('rows are generated that keep every constraint and look like their types', () =>
  withTestbed(SCHEMA, async (testbed) => {
    const read = `SELECT count(*) > 80, (SELECT count(*) > 50 FROM seats), (SELECT count(*) FROM pragma_foreign_key_check),
      min(is_cox) || max(is_cox), min(joined_at = datetime(joined_at)), min(born = date(born)) FROM rowers`;
    expect([await rowsIn(testbed, read), [...testbed.notes]]).toEqual([[['1', '1', '0', '01', '1', '1']], []]);
  }));

test.each([
  ['different', 'SELECT id FROM rowers WHERE CAST(bib AS INTEGER) > 9', 'SELECT id FROM rowers WHERE bib > 9'],
  ['different', 'SELECT id FROM clubs WHERE shortName = $1', "SELECT id FROM clubs WHERE shortName || '' = $1"],
  ['different', 'SELECT avg("index") FROM rowers', 'SELECT sum("index") / count("index") FROM rowers'],
  [
    'different',
    "SELECT id FROM rowers WHERE date(joined_at) <= '2026-03-31'",
    "SELECT id FROM rowers WHERE joined_at <= '2026-03-31'",
  ],
  [
    'different',
    "SELECT id FROM rowers WHERE joined_at > datetime('now', '-7 days')",
    "SELECT id FROM rowers WHERE joined_at > datetime('now', '-8 days')",
  ],
  [
    'different',
    'SELECT club, bib FROM (SELECT club, bib, max(id) FROM rowers GROUP BY club)',
    'SELECT club, bib FROM rowers GROUP BY club',
  ],
  ['different', "SELECT id FROM rowers WHERE bib = 'low'", 'SELECT id FROM rowers WHERE bib = "low"'],
  [
    'different',
    'INSERT INTO clubs (id, shortName) VALUES ($1, $2) ON CONFLICT DO NOTHING',
    'REPLACE INTO clubs (id, shortName) VALUES ($1, $2)',
  ],
  ['same', 'SELECT id FROM rowers WHERE bib = $1', "SELECT id FROM rowers WHERE bib || '' = $1"],
  [
    'same',
    'SELECT club FROM rowers GROUP BY club HAVING count(*) > $1',
    'SELECT club FROM rowers GROUP BY 1 HAVING $1 < count(id)',
  ],
  ['same', 'SELECT id FROM rowers WHERE is_cox', 'SELECT id FROM rowers WHERE is_cox = 1'],
  [
    'same',
    "SELECT id, datetime('now') FROM rowers ORDER BY club LIMIT 1, 2",
    'SELECT id, current_timestamp FROM rowers ORDER BY club LIMIT 2 OFFSET 1',
  ],
])('the search finds them %s: %s and %s', (verdict, before, after) =>
  withTestbed(SCHEMA, async (testbed) => {
    const rows = await compareStatements(testbed, { before: { sql: before }, after: { sql: after } }, { trials: 400 });
    expect(rows.verdict).toBe(verdict);
  }),
);

test('large results and large tables are compared inside the engine', () =>
  withTestbed(
    `CREATE TABLE laps (id INTEGER PRIMARY KEY, pace REAL);
     WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000) INSERT INTO laps SELECT i, i / 10.0 FROM n;`,
    async (testbed) => {
      const compare = (before, after) =>
        compareStatements(testbed, { before: { sql: before }, after: { sql: after } }, { search: false });
      expect(
        (
          await compare(
            'SELECT id, pace * 3 FROM laps ORDER BY id',
            'SELECT id, pace + pace + pace FROM laps ORDER BY 1',
          )
        ).verdict,
      ).toBe('same');
      expect((await compare('SELECT id FROM laps', 'SELECT id FROM laps WHERE id <> 5')).only_before).toEqual([['5']]);
      expect((await compare('DELETE FROM laps WHERE id < 5', 'DELETE FROM laps WHERE id <= 5')).only_before).toEqual([
        ['5', '0.5'],
      ]);
    },
  ));

test('a database file gives its rows, with or without a schema, and is left as it was', async () => {
  const path = join(folderWith({}), 'app.data');
  await engine.withClone(null, async (clone) => {
    await clone.batch([
      {
        sql: `${SCHEMA} CREATE TABLE extra (a); INSERT INTO clubs VALUES (1, '007', x'00ff', NULL); INSERT INTO rowers (club) VALUES (1)`,
      },
    ]);
    await clone.save(path);
  });
  const [bytes, data] = [readFileSync(path), await dataFromDisk(path)];
  const read = (testbed) => rowsIn(testbed, 'SELECT shortName, crest, rowers.id FROM clubs, rowers');
  for (const ddl of [SCHEMA, '']) expect(await withTestbed(ddl, read, { data })).toEqual([['007', "x'00ff'", '1']]);
  await expect(withTestbed('CREATE TABLE other (a)', read, { data })).rejects.toThrow(
    "has none of the schema's tables",
  );
  expect(readFileSync(path).equals(bytes)).toBe(true);
  const damaged = await dataFromDisk(
    join(folderWith({ 'a.sqlite': 'no database, though long enough to be read as one'.repeat(9) }), 'a.sqlite'),
  );
  await expect(withTestbed(SCHEMA, read, { data: damaged })).rejects.toThrow("can't be read as a SQLite database");
});

test("CSV files and the shell's dumps load, and a row with no parent is named", async () => {
  const load = async (files) =>
    withTestbed(SCHEMA, (testbed) => rowsIn(testbed, 'SELECT shortName, is_cox, born FROM clubs, rowers'), {
      data: await dataFromDisk(folderWith(files)),
    });
  const clubs = 'id,shortName\n1,007';
  const dump = `PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n${SCHEMA}\nINSERT INTO rowers VALUES(1,1,NULL,NULL,1,NULL,'2001-02-01',NULL,NULL);
    INSERT INTO "Clubs" VALUES(1,'007',X'00',1);\nDELETE FROM sqlite_sequence;\nINSERT INTO sqlite_sequence VALUES('rowers',1);\nCOMMIT;`;
  for (const files of [
    { 'Clubs.csv': clubs, 'rowers.csv': 'club,is_cox,born\n1,true,1 Feb 2001' },
    { 'dump.sql': dump },
  ])
    expect(await load(files)).toEqual([['007', '1', '2001-02-01']]);
  await expect(load({ 'clubs.csv': clubs, 'rowers.csv': 'club\n1\n9' })).rejects.toThrow(/rowers\.csv:3/);
});
