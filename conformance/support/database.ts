import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { testPostgresUrl } from '../../test/support/engines.js';

export async function withClient<T>(url: string, use: (client: pg.Client) => Promise<T>) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return await use(client);
  } finally {
    await client.end();
  }
}

/** An empty database on the tests' server, for as long as `use` runs. */
export async function withDatabase<T>(use: (url: string) => Promise<T>) {
  const name = `conformance_${randomUUID().replaceAll('-', '')}`;
  const onServer = (sql: string) => withClient(testPostgresUrl(), (client) => client.query(sql));
  await onServer(`CREATE DATABASE ${name}`);
  try {
    return await use(Object.assign(new URL(testPostgresUrl()), { pathname: name }).href);
  } finally {
    await onServer(`DROP DATABASE ${name} WITH (FORCE)`);
  }
}
