import pg from 'pg';
import { startPostgres } from '../../test/support/services.js';
import type { Rows } from '../../src/schemas/rows.js';

export interface PairCase {
  id: string;
  schema: string;
  baseline_sql: string;
  draft_sql: string;
  label?: 'different' | 'equivalent';
}

const NUMERIC_TYPES = [20, 21, 23, 1700];
const FLOAT_TYPES = [700, 701];

function cell(text: string | null, type: number): string | null {
  if (text !== null && FLOAT_TYPES.includes(type)) return String(Number(text));
  return text?.includes('.') && NUMERIC_TYPES.includes(type) ? text.replace(/\.?0*$/, '') : text;
}

/** What a statement returns and, for a write, what it leaves. It shares no code with the verifier on purpose. */
async function outcome(client: pg.Client, sql: string, values: unknown[], keepOrder: boolean): Promise<string> {
  await client.query('SAVEPOINT side');
  try {
    const { rows, fields, rowCount } = await client.query({ text: sql, values, rowMode: 'array' });
    const lines = rows.map((row) => JSON.stringify(row.map((text, i) => cell(text, fields[i]?.dataTypeID ?? 0))));
    const { rows: changed } = await client.query(`
      SELECT query_to_xml(format('SELECT t::text FROM %s t ORDER BY 1', oid::regclass), true, true, '')
      FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY relname`);
    return JSON.stringify([keepOrder ? lines : lines.sort(), rowCount, changed]);
  } catch {
    return 'error';
  } finally {
    await client.query('ROLLBACK TO side');
  }
}

/** A PostgreSQL server of its own, on which witnesses are loaded with nothing but the driver. */
export async function startConfirmer() {
  const server = await startPostgres();
  const connect = async (database?: string): Promise<pg.Client> => {
    const url = Object.assign(new URL(server.url), database && { pathname: `/${database}` });
    const client = new pg.Client({
      connectionString: url.href,
      types: { getTypeParser: () => (text: string) => text },
    });
    await client.connect();
    await client.query("SET TimeZone = 'UTC'");
    return client;
  };
  const admin = await connect();
  await admin.query("CREATE DATABASE by_bytes TEMPLATE template0 LC_CTYPE 'C.UTF-8'");
  await admin.query("CREATE DATABASE by_language TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'");
  await admin.end();
  const [byBytes, byLanguage] = [await connect('by_bytes'), await connect('by_language')];
  return {
    version: (await byBytes.query('SHOW server_version')).rows[0].server_version as string,
    /** Why the witness doesn't hold, or null. */
    async fault(pair: PairCase, { witness, kind }: Rows): Promise<string | null> {
      if (!witness) return 'there is no witness';
      const client = witness.collation === 'en-US' ? byLanguage : byBytes;
      try {
        await client.query(`BEGIN; ${pair.schema};`);
        await client.query(`${witness.sql}; SET CONSTRAINTS ALL IMMEDIATE`);
        const before = await outcome(client, pair.baseline_sql, witness.params, kind === 'order');
        const after = await outcome(client, pair.draft_sql, witness.params_after ?? witness.params, kind === 'order');
        if (before === after) return 'it shows no difference';
        return [before, after].includes('error') === (kind === 'error') ? null : `it is not of the kind ${kind}`;
      } catch (error) {
        return `it fails to load: ${(error as Error).message}`;
      } finally {
        await client.query('ROLLBACK');
      }
    },
    async stop(): Promise<void> {
      await Promise.all([byBytes.end(), byLanguage.end()]);
      await server.stop();
    },
  };
}
