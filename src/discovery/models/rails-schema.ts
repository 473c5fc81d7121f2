import type { Model, ModelTable } from '../project/model.js';

const NO_COLUMNS = /^(index|\w+_constraint|foreign_key)$/;

/** `db/schema.rb`, which Rails writes in one fixed form. The key that it leaves unsaid is left out. */
export function readRailsSchema(file: string, text: string): Model {
  const tables: ModelTable[] = [];
  for (const [at, row] of text.split('\n').entries()) {
    const [, schema, table] = /^\s*create_table\s+"(?:(\w+)\.)?([^"]+)"/.exec(row) ?? [];
    const [, type = '', name] = /^\s*t\.(\w+)\s+"([^"]+)"/.exec(row) ?? [];
    const place = { file, line: at + 1 };
    if (table) tables.push({ name: table, schema, ...place, columns: [] });
    else if (name && !NO_COLUMNS.test(type))
      tables.at(-1)?.columns.push({ name, ...place, type: { name: type }, notNull: /\bnull: false/.test(row) });
  }
  const version = /\bversion: ([\d_]+)/.exec(text)?.[1]?.replaceAll('_', '');
  return { name: 'schema.rb', file, tables, enums: [], version };
}
