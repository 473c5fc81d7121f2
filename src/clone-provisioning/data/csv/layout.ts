import { UserError } from '../../../schemas/user-error.js';
import type { Column, Table } from '../../../sql/catalog.js';
import { shown } from '../loading/data-errors.js';
import type { DataFile } from '../../data-source.js';
import { storedColumns } from '../loading/load-session.js';
import { listed, named } from '../loading/match-names.js';
import { countLines, readLines } from '../loading/text-stream.js';
import { cutRecords, isBlank, type CsvRecord } from './records.js';

export interface Layout {
  separator: string;
  /** Empty when the file has no header. */
  header: string[];
  /** The line at which the rows start. */
  firstLine: number;
  /** Its writer quotes everything, so that `""` is all it has for no value. */
  quotesAll?: boolean;
}

const SEPARATORS = [',', ';', '\t', '|'];
const SAMPLE_LINES = 40;

/** The first records under each separator that the file may use. */
async function readings(file: DataFile): Promise<{ separator: string; records: CsvRecord[] }[]> {
  let text = '';
  for await (const run of readLines(file)) if (countLines((text += run)) > SAMPLE_LINES) break;
  if (!/[^\s,;|"]/.test(text) && countLines(text) <= SAMPLE_LINES)
    throw new UserError(`${file.path} is empty.`, 'Export it again. For a table with no rows, give the header alone.');
  const declared = /^"?sep=(.)"?[,;\t]*\n/i.exec(text);
  return (declared?.[1] ? [declared[1]] : SEPARATORS).map((separator) => {
    const [records] = cutRecords(text.slice(declared?.[0].length), separator, declared ? 2 : 1);
    return { separator, records: records.slice(0, SAMPLE_LINES).filter((record) => !isBlank(record)) };
  });
}

function headedBy(separator: string, { fields, line, quoted }: CsvRecord): Layout {
  return {
    separator,
    header: fields,
    quotesAll: quoted?.every(Boolean),
    firstLine: line + 1 + countLines(fields.join('')),
  };
}

function best<Item>(items: Item[], score: (item: Item) => number): Item | undefined {
  return items.reduce<Item | undefined>((top, item) => (top && score(top) >= score(item) ? top : item), undefined);
}

function width({ fields }: CsvRecord): number {
  return fields.findLastIndex((field) => field.trim() !== '') + 1;
}

/** The layout of a file for which there is no table yet. The header is the first row as wide as the rows are. */
export async function guessLayout(file: DataFile): Promise<Layout | null> {
  const candidates = (await readings(file)).flatMap(({ separator, records }) => {
    const alike = (one: CsvRecord): number =>
      records.filter(({ fields }) => fields.length === one.fields.length).length;
    const usual = best(records, (record) => alike(record) + record.fields.length / 1000);
    const rows = records.filter(({ fields }) => fields.length === usual?.fields.length);
    // A spreadsheet pads a title line with separators.
    const header = rows.find((record) => width(record) > 1) ?? rows[0];
    const score = header && header.fields.length > 1 ? rows.length + header.fields.length / 1000 : 0;
    return header ? [{ layout: headedBy(separator, header), score }] : [];
  });
  return best(candidates, ({ score }) => score)?.layout ?? null;
}

/** The header is the row that names most of the table's columns. Null for a file with nothing in it. */
export async function findLayout(file: DataFile, table: Table): Promise<Layout | null> {
  const all = await readings(file);
  const candidates = all.flatMap(({ separator, records }) =>
    records.slice(0, 12).map((record) => {
      const known = record.fields.filter((field) => named(field, table.columns, ({ name }) => name).length > 0).length;
      return { layout: headedBy(separator, record), score: known * 2 >= width(record) ? known : 0 };
    }),
  );
  const top = best(candidates, ({ score }) => score);
  if (!top || top.score > 0) return top?.layout ?? null;
  const columns = storedColumns(table);
  // With no header, only a value that is no name, such as a number, shows that the first row is data.
  const bare = all.find(
    ({ records }) =>
      records.every((record) => record.fields.length >= columns.length && width(record) <= columns.length) &&
      records[0]?.fields.some((field) => /^\s*-?\d/.test(field)),
  );
  return bare ? { separator: bare.separator, header: [], firstLine: bare.records[0]?.line ?? 1 } : guessLayout(file);
}

/**
 * The column for each heading; null for one that is left out. A heading that names no column is left out only when
 * every column has another, since it may otherwise be a misspelling.
 */
export function columnsOf(headings: string[], table: Table, place: string, notes: string[]): (Column | null)[] {
  const given = headings.flatMap((heading) => named(heading, table.columns, ({ name }) => name));
  const isComplete = storedColumns(table).every((column) => given.includes(column));
  const seen = new Set<Column>();
  return headings.map((heading) => {
    const [column, other] = named(heading, table.columns, ({ name }) => name);
    if (!column && /^\s*(Unnamed: \d+|__index_level_\d+__)?\s*$/.test(heading)) return null;
    if (!column && isComplete) {
      notes.push(`${place}: ${shown(heading)} is no column of ${table.key}, and was left out.`);
      return null;
    }
    if (!column || other)
      throw new UserError(
        `${place}: the heading ${shown(heading)} names ${other ? 'more than one' : 'no'} column of ${table.key}.`,
        `Rename or remove it. The columns are: ${listed(table.columns.map(({ name }) => name))}.`,
      );
    if (seen.has(column)) throw new UserError(`${place}: two headings name the column ${column.name}.`, 'Remove one.');
    seen.add(column);
    return column.generated === null ? column : null;
  });
}
