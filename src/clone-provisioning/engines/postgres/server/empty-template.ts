import pg from 'pg';
import { CREATE_EXTENSION_FUNCTION } from '../wire/extensions.js';
import { createStandInRoles } from '../wire/stand-in-roles.js';
import { codeOf, type Admin } from './admin.js';
import { standInFamily } from './names.js';
import { clientConfig } from './server-url.js';

const ROLE_EXISTS = ['42710', '23505'];

/** Makes the database that all others descend from: empty, with `public` belonging to `owner`. */
export async function createEmptyDatabase(admin: Admin, name: string, owner: string): Promise<void> {
  const { superuser, user, major } = admin.facts;
  await admin
    .query(`CREATE ROLE ${owner} NOLOGIN ${superuser ? '' : `ROLE ${pg.escapeIdentifier(user)}`}`)
    .catch((error: unknown) => {
      if (!ROLE_EXISTS.includes(codeOf(error))) throw error;
    });
  await admin.query(createStandInRoles(standInFamily(user), owner));
  const create = `CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'UTF8'`;
  // The server's own locale may not go with UTF-8.
  await admin.query(create).catch(() => admin.query(`${create} LC_COLLATE 'C' LC_CTYPE 'C'`));

  const url = new URL(admin.server.url);
  url.pathname = `/${name}`;
  const client = new pg.Client(clientConfig({ ...admin.server, url }, 'querydoc')).on('error', () => {});
  await client.connect();
  try {
    await client.query(`GRANT CREATE ON DATABASE ${name} TO PUBLIC`);
    // Before 15, `public` belongs to a superuser, and everyone may already create in it.
    if (superuser || major >= 15) await client.query(`ALTER SCHEMA public OWNER TO ${owner}`);
    if (superuser) await client.query(CREATE_EXTENSION_FUNCTION);
  } finally {
    await client.end();
  }
}
