import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { dumpSchema } from '../../src/clone-provisioning/testbeds/dump-schema.js';
import { SourceSessions } from '../../src/clone-provisioning/testbeds/source-sessions.js';
import { chromiumPath, pageOpener } from '../support/browser.js';
import { openTestEngine, testPostgresUrl } from '../support/engines.js';
import { startProgram } from '../support/program.js';
import { startPostgres } from '../support/services.js';
import { until } from '../support/until.js';
import { post, submit } from '../support/workbench.js';

const SCHEMA = `
  CREATE EXTENSION pg_stat_statements;
  CREATE SCHEMA billing;
  CREATE TYPE tier AS ENUM ('free', 'paid');
  CREATE DOMAIN cents AS int NOT NULL CHECK (VALUE >= 0);
  CREATE TABLE "Users" (id serial PRIMARY KEY, name text COLLATE "C" NOT NULL, tier tier DEFAULT 'free', gone boolean);
  CREATE UNIQUE INDEX live_names ON "Users" (lower(name)) WHERE NOT gone;
  CREATE FUNCTION doubled(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n * 2';
  CREATE TABLE billing.charges (user_id int REFERENCES "Users", day date, amount cents CHECK (amount < 900),
    twice int GENERATED ALWAYS AS (doubled(amount)) STORED) PARTITION BY RANGE (day);
  CREATE TABLE billing.charges_old PARTITION OF billing.charges FOR VALUES FROM (MINVALUE) TO ('2026-01-01');
  CREATE INDEX charges_day ON billing.charges (day);
  CREATE VIEW totals AS SELECT u.name, sum(c.amount) FROM "Users" u JOIN billing.charges c ON c.user_id = u.id GROUP BY u.id;
  INSERT INTO "Users" (name) SELECT 'user ' || i FROM generate_series(1, 50) i;`;

const browserPath = chromiumPath();
const open = browserPath && pageOpener(browserPath);

let database, owner;
beforeAll(async () => {
  database = await startPostgres();
  await (owner = new pg.Client(database.url)).connect();
  await owner.query(SCHEMA);
});
afterAll(async () => {
  await owner.end();
  await database.stop();
});

test("a source's schema is rebuilt on a clone with the same catalog", async () => {
  const [source, engine] = [new SourceSessions(database.url), await openTestEngine('postgres')];
  const copy = await openTestbedFromSql(engine, await source.lend(dumpSchema));
  try {
    expect(copy.gaps).toEqual([]);
    expect(copy.catalog.tables).toEqual((await source.lend((clone) => clone.dialect.readCatalog(clone))).tables);
  } finally {
    await Promise.all([source.close(), copy.close()]);
    await engine.close();
  }
});

async function tryThePage(url: string) {
  const { page, faults } = await open(url);
  await page.getByText('your database, read-only').waitFor();
  await page.locator('#tables').getByText('billing.charges').click();
  expect(await page.locator('#tables details[open]').textContent()).toMatch(
    /user_id integer, → Users[^]*index on \(day\)/,
  );
  await page.locator('#slow').getByText('SELECT DISTINCT name FROM "Users" WHERE id > $1').click();
  await submit(page, await page.inputValue('#sql'), 'SELECT DISTINCT name FROM "Users" WHERE id >= $1');
  expect(await page.locator('#verdict').textContent()).toBe('Your candidate is refused');
  expect(faults).toEqual([]);
}

test('serve reads slow queries from the source, refutes a candidate by search, and makes nothing there', async () => {
  const objects = async () =>
    (await owner.query('SELECT (SELECT count(*) FROM pg_class) classes, (SELECT count(*) FROM pg_database) databases'))
      .rows;
  const before = await objects();
  await owner.query('SELECT DISTINCT name FROM "Users" WHERE id > 3');
  const { child, output, finished } = startProgram(
    ['serve', '--source-url', database.url, '--clone-url', testPostgresUrl()],
    { env: { PORT: '0' } },
  );
  try {
    const [url] = await until(
      () => /http:\S+/.exec(output.stdout) ?? (child.exitCode !== null && Promise.reject(new Error(output.stderr))),
    );
    const { queries } = await (await fetch(`${url}/slow-queries`)).json();
    expect(queries).toContainEqual(
      expect.objectContaining({ query: 'SELECT DISTINCT name FROM "Users" WHERE id > $1', calls: 1 }),
    );
    const run = await (
      await post(`${url}/run`, {
        input: { sql: 'SELECT DISTINCT name FROM "Users"', candidate_sql: 'SELECT name FROM "Users"' },
      })
    ).json();
    expect(run.attempts[0]).toMatchObject({ verdict: 'ROW_DIFF', rows: { witness: { row_count: 2 } } });
    if (open) await tryThePage(url);
  } finally {
    child.kill('SIGTERM');
  }
  expect((await finished).code).toBe(0);
  expect(await objects()).toEqual(before);
});
