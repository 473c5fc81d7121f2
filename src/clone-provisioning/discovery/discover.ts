import type { FileTree } from '../../extract/change-source.js';
import { readText } from '../../extract/read-text.js';
import type { TransactionMode } from '../../schemas/config.js';
import { UserError } from '../../schemas/user-error.js';
import type { SchemaProject, Script } from '../schema-project.js';
import { isSqlFile } from './schema-paths.js';

export interface DiscoveryOptions {
  schema?: string;
  variables?: Record<string, string>;
  transaction?: TransactionMode;
}

export async function discoverProjects(tree: FileTree, options: DiscoveryOptions = {}): Promise<SchemaProject[]> {
  const paths = (await tree.list()).filter(isSqlFile).sort(new Intl.Collator('en', { numeric: true }).compare);
  const found = paths.map((path) => /^(.*migrations)\/|^(.*(?:schema|structure)\.sql)$/i.exec(path));
  const roots = options.schema
    ? [options.schema.replace(/^\.\/|\/$/g, '')]
    : [...new Set(found.flatMap((match) => match?.[1] ?? match?.[2] ?? []))];
  const projects: SchemaProject[] = [];
  for (const root of roots) {
    const files = paths.filter((path) => root === '.' || path === root || path.startsWith(`${root}/`));
    if (files.length === 0) throw new UserError(`There is no schema at ${root}.`);
    const scripts: Script[] = [];
    for (const file of files.filter((path) => !/down\.sql$/.test(path))) {
      const sql = (await readText(tree, file)) ?? '';
      const transaction = options.transaction ?? (/concurrently/i.test(sql) ? 'statement' : 'file');
      scripts.push({ file, id: file, kind: file === root ? 'snapshot' : 'migration', sql, line: 1, transaction, down: null });
    }
    const explicit = options.schema !== undefined;
    projects.push({ root, tool: 'plain', dialect: 'postgres', prelude: [], scripts, files, variables: {}, postgresVersion: null, gaps: [], explicit });
  }
  return projects;
}
