import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { cutRecords } from '../../../src/clone-provisioning/data/csv/records.js';
import { dataFromTree } from '../../../src/clone-provisioning/data-source.js';
import { inferSchema } from '../../../src/clone-provisioning/data/infer-schema.js';
import { loadData } from '../../../src/clone-provisioning/data/load-data.js';
import { memoryTree } from '../../../src/extract/memory-source.js';
import { openTestEngine } from '../../support/engines.js';
import { withSchema } from './with-schema.js';

const SCHEMA = `
  CREATE TABLE shops (id int PRIMARY KEY); INSERT INTO shops VALUES (1);
  CREATE TABLE orders (order_id int PRIMARY KEY, note text, day date, total numeric(10, 2), paid boolean, shop int REFERENCES shops (id));
  CREATE TABLE nested (id int, tags text[], doc json, raw bytea, note text)`;
const READ = 'SELECT order_id, note, day, total, paid::int FROM orders ORDER BY 1';
const ROWS = [
  ['1', 'né, "x"', '2024-02-01', '1234.50', '1'],
  ['2', null, '2024-12-25', '-3.00', '0'],
];
const TIDY = 'order_id,note,day,total,paid\n1,"né, ""x""",2024-02-01,1234.5,true\n2,,2024-12-25,-3,false\n';
const SAVED_AS = {
  'a BOM, CRLF and blank rows': `\ufeff${TIDY.replaceAll('\n', '\r\n,,,,\r\n\r\n')}`,
  'UTF-16 with its mark': Buffer.from(`\ufeff${TIDY}`, 'utf16le'),
  'CR and no last newline': TIDY.trim().replaceAll('\n', '\r'),
  'quotes on everything, and a further column':
    '"order_id","note","day","total","paid","shop","checked by"\n"1","né, ""x""","2024-02-01","1234.5","t","","me"\n"2","","2024-12-25","-3","f","",""',
  'no header': '1,"né, ""x""",2024-02-01,1234.5,true,\n2,,2024-12-25,-3,false,\n',
  'a title and spaced headings':
    'Orders, 2024\n\nOrder ID, NOTE, Day, Total, Paid\n1, "né, ""x""", 1 Feb 2024, "$1,234.50", Yes\n2, NULL, "Dec 25, 2024", (3), no',
  'German spelling':
    'sep=;\norder_id;note;day;total;paid\n1;né, "x";01.02.2024;1.234,50 €;WAHR\n2;;25.12.2024;-3,00;FALSCH',
  'tabs, and a later date that shows the order':
    'paid\tday\torder_id\ttotal\tnote\nt\t2/1/24\t1.0\t1 234.5\tné, "x"\nf\t12/25/24\t2\t-3\t\\N',
  "a data frame's index and serial dates":
    ',order_id,note,day,total,paid\n0,1,"né, ""x""",45323,1234.5,1\n1,2,,45651,-3,0',
};
const sourceOf = (files) => dataFromTree(memoryTree(files), '.');

async function parquet(select) {
  const folder = mkdtempSync(join(tmpdir(), 'parquet-'));
  const instance = await DuckDBInstance.create();
  await (await instance.connect()).run(`COPY (${select}) TO '${join(folder, 'f.parquet')}'`);
  instance.closeSync();
  const bytes = readFileSync(join(folder, 'f.parquet'));
  rmSync(folder, { recursive: true });
  return bytes;
}

describe.each(['postgres', 'duckdb'] as const)('on %s', (name) => {
  let engine;
  beforeAll(async () => (engine = await openTestEngine(name)));
  afterAll(() => engine.close());

  const load = (files, read = READ, ddl = SCHEMA) =>
    withSchema(engine, ddl, async ({ clone, catalog, rows }) => {
      await loadData(clone, catalog, await sourceOf(files));
      return rows(read);
    });

  test('CSV gives the same rows however it was saved', () =>
    withSchema(engine, SCHEMA, async ({ clone, catalog, rows }) => {
      for (const [title, content] of Object.entries({ tidy: TIDY, ...SAVED_AS })) {
        await loadData(clone, catalog, await sourceOf({ 'Orders.CSV': content }));
        expect([title, await rows(READ)]).toEqual([title, ROWS]);
        await clone.query('DELETE FROM orders');
      }
    }));

  test("children may come first, and a file may repeat the schema's own rows", async () => {
    const files = { 'orders.csv': 'order_id,shop\n1,1\n2,2', 'shops.csv': 'id\n1\n2', 'notes.txt': 'not data' };
    expect(await load(files, 'SELECT count(*) FROM orders JOIN shops ON id = shop')).toEqual([['2']]);
  });

  test.each([
    [
      'order_id,day\n1,01/02/2024',
      /orders\.csv:2: "01\/02\/2024" .* day first or month first.*\nWrite the dates as YYYY-MM-DD/,
    ],
    ['order_id;total\n1;1,234', /orders\.csv:2: "1,234" .* two ways/],
    ['order_id,note\n1,"a\nb"\n\nx,c', /orders\.csv:5: "x" does not fit the column order_id/],
    ['order_id\n1.5', /orders\.csv:2: "1.5" .* whole numbers/],
    ['order_id,shop\n1,1\n2,9', /orders\.csv:3: .*9.*\nAdd the row/],
    ['order_id,note\n1,a,b', /orders\.csv:2: the row has 3 values where 2/],
    ['order_id,colour\n1,red', /orders\.csv:1: the heading "colour" names no column/],
    [Buffer.from('note\né', 'latin1'), /orders\.csv is not UTF-8 text\.\nSave it as UTF-8/],
    [Buffer.from('note\na', 'utf16le'), /orders\.csv is not UTF-8/],
    ['order_id,note\n1,"a\nb"\n2,"c\n3,d\n', /orders\.csv:4: a quote opens/],
    ['', /orders\.csv is empty/],
    ['\ufeff\r\n,,\r\n', /orders\.csv is empty/],
    ['order_id,note\n1,"a', /orders\.csv:2: a quote opens/],
  ])('%j is refused', (content, message) => expect(load({ 'orders.csv': content })).rejects.toThrow(message));

  test('Parquet keeps lists, structs, bytes and awkward text', async () => {
    const file = await parquet(
      `SELECT 1.0::double AS "ID", ['a,"b', NULL] AS tags, {'k': 1} AS doc, '\\x00A'::blob AS raw, 'x' || chr(9) || '\\' AS note`,
    );
    const read = "SELECT id, tags[1], tags[2], doc ->> 'k', octet_length(raw), note FROM nested";
    expect(await load({ 'nested.parquet': file }, read)).toEqual([['1', 'a,"b', null, '1', '2', 'x\t\\']]);
  });

  test('tables are inferred when there is no schema', async () => {
    const files = {
      'orders.csv': SAVED_AS['German spelling'].replace(/WAHR/, 'true').replace('FALSCH', 'false'),
      'zips.csv': 'Zip\n01234\n99999',
    };
    const ddl = await inferSchema(await sourceOf(files), engine);
    expect(
      await load(
        files,
        'SELECT sum(order_id), sum(total), max(day) - min(day), min(zip) FROM orders, zips WHERE paid',
        ddl,
      ),
    ).toEqual([['2', expect.stringMatching(/^2469(\.0)?$/), '0', '01234']]);
  });
});

test('a file that names no table is refused before anything is loaded', async () => {
  const catalog = { searchPath: [], tables: [], functions: {} };
  await expect(loadData(null, catalog, await sourceOf({ 'nope.csv': 'a' }))).rejects.toThrow('not named after a table');
});

test('any fields survive quoting', () => {
  const field = fc.string({ unit: fc.constantFrom('a', ',', '"', '\n', ' ', 'é') });
  const write = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  fc.assert(
    fc.property(fc.array(fc.array(field, { minLength: 1 })), (rows) => {
      const [records, rest] = cutRecords(rows.map((row) => `${row.map(write).join(',')}\n`).join(''), ',', 1);
      expect([records.map(({ fields }) => fields), rest]).toEqual([rows, '']);
    }),
    { seed: 1 },
  );
});

test.each([
  ['1, "a, b" , c', ['1', 'a, b', ' c'], [false, true, false]],
  ['"Best" or "Worst"', ['"Best" or "Worst"'], [false]],
  ['"Best" offer,5" nail,""', ['"Best" offer', '5" nail', ''], [false, false, true]],
  ['\t"a ""b""",,"c"', ['a "b"', '', 'c'], [true, false, true]],
])('the line %j keeps its values and its quoting', (text, fields, quoted) =>
  expect(cutRecords(`${text}\n"é\n`, ',', 1)).toEqual([[{ line: 1, fields, quoted }], '"é\n', 2]),
);
