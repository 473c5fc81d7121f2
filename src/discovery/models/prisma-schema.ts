import { posix } from 'node:path';
import type { Model, ModelColumn } from '../project/model.js';

const TEXT = ['text', 'varchar', 'bpchar', 'citext', 'uuid', 'xml', 'inet', 'bit', 'varbit', 'name'];
const NUMBERS = ['int2', 'int4', 'int8', 'oid', 'float4', 'float8', 'numeric', 'money'];
/** The types from which the client can read each of its own. */
const SCALARS: Record<string, string[]> = {
  String: TEXT,
  Boolean: ['bool'],
  Int: ['int2', 'int4', 'oid'],
  BigInt: NUMBERS,
  Float: NUMBERS,
  Decimal: NUMBERS,
  DateTime: ['timestamp', 'timestamptz', 'date', 'time', 'timetz'],
  Json: ['json', 'jsonb'],
  Bytes: ['bytea'],
};

interface Block {
  keyword: string;
  name: string;
  file: string;
  line: number;
  /** Without comments. */
  rows: { text: string; line: number }[];
}

function blocksOf(file: string, text: string): Block[] {
  const bare = text.replace(/"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[^]*?\*\//g, (part) =>
    part[0] === '"' ? part : part.replace(/.+/g, ''),
  );
  const blocks: Block[] = [];
  let open: Block | undefined;
  for (const [at, row] of bare.split('\n').entries()) {
    const [, keyword, name] = /^\s*(\w+)\s+(\w+)\s*\{\s*$/.exec(row) ?? [];
    if (keyword && name) blocks.push((open = { keyword, name, file, line: at + 1, rows: [] }));
    else if (row.trim() === '}') open = undefined;
    else if (row.trim() !== '') open?.rows.push({ text: row.trim(), line: at + 1 });
  }
  return blocks;
}

function argumentOf(attribute: string, text: string): string | undefined {
  return new RegExp(`(?<!@)${attribute}\\(\\s*(?:name:\\s*)?"([^"]*)"`).exec(text)?.[1];
}

const textOf = ({ rows }: Block): string => rows.map(({ text }) => text).join('\n');
const membersOf = ({ rows }: Block): Block['rows'] => rows.filter(({ text }) => /^\w/.test(text));
const placed = (block: Block): { name: string; file: string; line: number } => ({
  name: argumentOf('@@map', textOf(block)) ?? block.name,
  file: block.file,
  line: block.line,
});

function columnsOf(block: Block, enums: Block[]): ModelColumn[] {
  return membersOf(block).flatMap(({ text, line }) => {
    const [, field = '', type = '', suffix] = /^(\w+)\s+(\w+)(?:\(".*?"\))?(\?|\[\])?/.exec(text) ?? [];
    // Any other type is a relation, which has no column of its own.
    const fits = Object.hasOwn(SCALARS, type) ? SCALARS[type] : undefined;
    if (!fits && type !== 'Unsupported' && !enums.some(({ name }) => name === type)) return [];
    const isRead = !/@ignore\b/.test(text);
    return {
      name: argumentOf('@map', text) ?? field,
      file: block.file,
      line,
      ...(isRead && { type: { name: type, fits }, notNull: suffix === '[]' ? undefined : suffix !== '?' }),
    };
  });
}

/** The models and enums of a Prisma schema, which may be spread over several files. */
export function readPrismaSchema(files: string[], texts: string[]): Model {
  const blocks = files.flatMap((file, at) => blocksOf(file, texts[at] ?? ''));
  const enums = blocks.filter(({ keyword }) => keyword === 'enum');
  const models = blocks.filter((block) => block.keyword === 'model' && !textOf(block).includes('@@ignore'));
  const file = files.find((one) => one.endsWith('schema.prisma')) ?? files[0] ?? '';
  return {
    name: posix.basename(file),
    file,
    tables: models.map((block) => ({
      ...placed(block),
      schema: argumentOf('@@schema', textOf(block)),
      columns: columnsOf(block, enums),
    })),
    enums: enums.map((block) => ({
      ...placed(block),
      values: membersOf(block).map(({ text }) => argumentOf('@map', text) ?? text.split(/\s/)[0] ?? ''),
    })),
  };
}
