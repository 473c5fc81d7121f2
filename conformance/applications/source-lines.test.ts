import { openServer } from '../../src/clone-provisioning/engines/postgres/server/open-server.js';
import { openLocalGit } from '../../src/extract/git/local-git.js';
import { withRevision } from '../../src/record/revision.js';
import { testPostgresUrl } from '../../test/support/engines.js';
import { gitChange } from '../../test/support/git-change.js';
import { npmPackages, pythonPackages } from '../support/install.js';

const NODE = {
  'drizzle-orm': '0.45.1',
  knex: '3.3.0',
  kysely: '0.28.8',
  objection: '3.1.5',
  pg: '8.16.3',
  postgres: '3.4.7',
};
const PYTHON = ['psycopg2-binary==2.9.11', 'asyncpg==0.30.0', 'SQLAlchemy[asyncio]==2.0.44'];

/** The last line but one of each reads the table. */
const CLIENTS = {
  'kysely.mjs': `import pg from 'pg';
import { Kysely, PostgresDialect } from 'kysely';
const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool() }) });
await db.selectFrom('items').select('id').where('id', '=', 7).executeTakeFirst();
await db.destroy();`,
  'objection.cjs': `const knex = require('knex')({ client: 'pg', connection: process.env.DATABASE_URL });
class Item extends require('objection').Model { static tableName = 'items'; }
const found = Item.query(knex).where('id', 7);
found.then(() => knex.destroy());`,
  'drizzle-on-postgres.mjs': `import { eq } from 'drizzle-orm';
import { integer, pgTable } from 'drizzle-orm/pg-core';
import { drizzle } from 'drizzle-orm/postgres-js';
const [db, items] = [drizzle(process.env.DATABASE_URL), pgTable('items', { id: integer() })];
await db.select().from(items).where(eq(items.id, 7));
await db.$client.end();`,
  'with_psycopg2.py': `import psycopg2, psycopg2.extras
cursor = psycopg2.connect("").cursor(cursor_factory=psycopg2.extras.DictCursor)
cursor.execute("SELECT id FROM items WHERE id = %s", [7])
assert cursor.fetchone()["id"] == 7`,
  'with_asyncpg.py': `import asyncio, asyncpg
async def main():
    await (await asyncpg.connect()).fetch("SELECT id FROM items WHERE id = $1", 7)
asyncio.run(main())`,
  'async_sqlalchemy.py': `import asyncio, sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine
async def main():
    async with create_async_engine("postgresql+asyncpg://").connect() as db:
        await db.execute(sa.select(sa.column("id")).select_from(sa.table("items")).where(sa.column("id") == 7))
asyncio.run(main())`,
};

test.each(Object.entries(CLIENTS))('a statement of %s gets its line and its value', async (file, text) => {
  const isPython = file.endsWith('.py');
  const program = isPython ? `${await pythonPackages('other-clients', PYTHON)}/python` : 'node';
  const link = isPython ? '' : `ln -s ${await npmPackages('other-clients', NODE)} . && `;
  const commands = { setup: `${link}psql -Xc 'CREATE TABLE items AS SELECT 7 AS id'`, run: `${program} ${file}` };
  const source = await openLocalGit({ cwd: gitChange({ [file]: text }), base: 'main' });
  const server = await openServer({ cloneUrl: testPostgresUrl() });
  const { recorder, faults } = await withRevision(server, source.base, 'base', { commands }, async (revision) => {
    await revision.record('setup');
    return revision.record('run');
  }).finally(() => Promise.all([server.close(), source.close?.()]));

  expect(faults).toEqual([]);
  const sent = recorder.application!.statements.map(({ site, samples }) => [
    site.steps[0] ?? site.stack[0],
    samples[0]!.values,
  ]);
  expect(sent).toEqual([[{ file, line: text.split('\n').length - 1 }, [['7']]]]);
});
