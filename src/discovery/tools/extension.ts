import { posix } from 'node:path';
import { quoteName } from '../../sql/quote.js';
import { snapshotScript, type Script } from '../project/schema-project.js';
import type { Tool } from '../scripts/tool.js';

/** `name--1.0--1.1.sql` */
export const EXTENSION_UPDATE = /(^|\/)(\w+)--[\w.]+--[\w.]+\.sql$/;

/** `name--1.0.sql` */
export const EXTENSION_INSTALL = /(^|\/)\w+--\d[\w.]*\.sql$/;

/** PostgreSQL runs these scripts without checking the bodies of functions. */
const asRun = (sql = ''): string => `SET check_function_bodies = off; ${sql}`;

/** A PostgreSQL extension: its newest install script states the schema, and each update script leads to that. */
export const extension: Tool = {
  name: 'extension',
  recognises: ({ files }) => files.some((file) => EXTENSION_UPDATE.test(file)),
  async read({ repository, root, files }) {
    const updates = files.filter((file) => EXTENSION_UPDATE.test(file));
    const name = EXTENSION_UPDATE.exec(updates[0] ?? '')?.[2] ?? '';
    const current = posix.join(root, `${name}.sql`);
    const install = repository.has(current) ? current : files.findLast((file) => EXTENSION_INSTALL.test(file));
    // An install script with a version is followed by the updates from that version on.
    const from = install === current ? -1 : updates.findIndex((file) => file.startsWith(`${install?.slice(0, -4)}--`));
    const texts = await repository.readAll(updates);
    const scripts = updates.map((file, at): Script => ({
      ...snapshotScript(file, asRun(texts[at]), posix.basename(file)),
      kind: 'migration',
      transaction: 'file',
      inSnapshot: install !== undefined && (from < 0 || at < from),
    }));
    const control = (await repository.readAbove(root, `${name}.control`)) ?? '';
    const schema = /^schema\s*=\s*'?(\w+)/m.exec(control)?.[1];
    return {
      scripts: install ? [snapshotScript(install, asRun(await repository.read(install)), name), ...scripts] : scripts,
      prelude: schema && schema !== 'pg_catalog' ? [`CREATE SCHEMA IF NOT EXISTS ${quoteName(schema)}`] : [],
    };
  },
};
