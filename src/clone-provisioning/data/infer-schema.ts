import type { SqlDialect } from '../../sql/dialect.js';
import { NO_VALUE } from './csv/cell-reader.js';
import { plainDate } from './csv/date-spelling.js';
import { guessLayout } from './csv/layout.js';
import { plainNumber } from './csv/number-spelling.js';
import { readRecords } from './csv/records.js';
import type { DataFile, DataSource } from '../data-source.js';
import { quoted } from './loading/match-names.js';
import { openDatabaseFile } from './load-database-file.js';
import type { Engine } from '../engine.js';

export interface InferredColumn {
  name: string;
  type: string;
}

const asDate = (text: string): string =>
  /^[\d.,]+$/.test(text) && !/\..*\./.test(text) ? '' : (plainDate(text, 'day first') ?? '');

/** A column gets the first type that all its values fit. A code with a leading zero is text. */
const TYPES: [type: string, fits: (text: string) => boolean][] = [
  ['bigint', (text) => /^-?(0|[1-9]\d{0,17})$/.test(text)],
  [
    'double precision',
    (text) => /^-?(?!0\d|\d{19})(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plainNumber(text.replace(/^\+/, 'x'), '.') ?? ''),
  ],
  ['boolean', (text) => /^(true|false)$/i.test(text)],
  ['date', (text) => /^\d{4}-(0\d|1[0-2])-[0-3]\d$/.test(asDate(text))],
  ['timestamp', (text) => /^\d{4}-(0\d|1[0-2])-[0-3]\d( \d\d:\d\d:[\d.]+)?$/.test(asDate(text))],
  ['timestamptz', (text) => /^\d{4}-(0\d|1[0-2])-[0-3]\d( \d\d:\d\d:[\d.]+ ?(Z|UTC|[+-][\d:]+)?)?$/.test(asDate(text))],
];

async function csvColumns(file: DataFile): Promise<InferredColumn[]> {
  const layout = await guessLayout(file);
  if (!layout) return [];
  const fitting: (typeof TYPES | undefined)[] = [];
  for await (const records of readRecords(file, layout.separator, layout.firstLine))
    for (const { fields } of records)
      fields.forEach((field, i) => {
        const [text, types] = [field.trim(), fitting[i]];
        if (NO_VALUE.test(text) || field === layout.header[i] || (types && (types[0]?.[1](text) ?? true))) return;
        fitting[i] = (types ?? TYPES).filter(([, fits]) => fits(text));
      });
  const columns = layout.header.map((name, i) => ({ name: name.trim(), type: fitting[i]?.[0]?.[0] ?? 'text' }));
  return columns.filter(({ name }) => name);
}

/** The columns of a CSV or Parquet file, with the types that its values show. */
export async function inferColumns(file: DataFile, dialect: SqlDialect): Promise<InferredColumn[]> {
  if (file.format === 'csv') return csvColumns(file);
  const { withParquet } = await import('./parquet/parquet-file.js');
  const columns = await withParquet(file, async (parquet) => parquet.columns);
  return columns.map(({ name, type }) => ({ name, type: dialect.parquetType(type) }));
}

/** Statements that create a table. Plain names are put in lower case, so that SQL needs no quotes for them. */
export function createTableSql(name: string, columns: InferredColumn[], schema?: string): string {
  const plain = (one: string): string => quoted(/^\w+$/.test(one) ? one.toLowerCase() : one);
  const create = `CREATE TABLE IF NOT EXISTS ${schema ? `${plain(schema)}.` : ''}${plain(name)} (${columns.map((column) => `${plain(column.name)} ${column.type}`).join(', ')});\n`;
  return schema ? `CREATE SCHEMA IF NOT EXISTS ${plain(schema)};\n${create}` : create;
}

/** A schema for data that comes without one: a table for each CSV or Parquet file, and a script's own DDL. */
export async function inferSchema(source: DataSource, engine: Engine): Promise<string> {
  let ddl = '';
  for (const file of source.files) {
    if (file.format === 'database') {
      ddl += await engine.withClone(null, async (clone) => (await openDatabaseFile(clone, file)).schema);
      continue;
    }
    if (file.format === 'sql') {
      ddl += await (await import('./script/script-schema.js')).schemaInScript(file);
      continue;
    }
    const columns = await inferColumns(file, engine.dialect);
    const [name = '', schema] = file.stem.split('.').length === 2 ? file.stem.split('.').reverse() : [file.stem];
    if (columns.length > 0) ddl += createTableSql(name, columns, schema);
  }
  return ddl;
}
