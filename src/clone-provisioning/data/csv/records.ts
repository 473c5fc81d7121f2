import { pipeline } from 'node:stream';
import { CsvError, parse, type Options } from 'csv-parse';
import { parse as parseText } from 'csv-parse/sync';
import { UserError } from '../../../schemas/user-error.js';
import type { DataFile } from '../../data-source.js';
import { countLines, MAX_RECORD_LENGTH, readLines } from '../loading/text-stream.js';

export interface CsvRecord {
  line: number;
  fields: string[];
  /** The fields that stood in quotes, which tells an empty text from no value. */
  quoted?: boolean[];
}

/** Spaces before a quote are padding, and text after one, as in `"Best" offer`, makes the quotes part of the value. */
const AS_PEOPLE_WRITE: Options = {
  record_delimiter: '\n',
  raw: true,
  ltrim: true,
  relax_quotes: true,
  relax_column_count: true,
  max_record_size: MAX_RECORD_LENGTH,
};

interface Parsed {
  record: string[];
  raw: string;
}

/** The parser doesn't say which fields stood in quotes, or what it trimmed from the others. The raw text shows both. */
function asWritten({ record, raw }: Parsed, separator: string, line: number): CsvRecord {
  if (!raw.includes('"')) return { line, fields: raw.slice(0, -1).split(separator) };
  const [fields, quoted]: [string[], boolean[]] = [[], []];
  let start = 0;
  for (const value of record) {
    let end = raw.indexOf(separator, start);
    // The separators within a value don't end it.
    for (let at = -1; (at = value.indexOf(separator, at + 1)) >= 0;) end = raw.indexOf(separator, end + 1);
    const written = raw.slice(start, end < 0 ? -1 : end);
    const trimmed = written.trim();
    const inner = trimmed.slice(1, -1).replaceAll('""', '"');
    const isQuoted = trimmed[0] === '"' && (value === inner || value.trimEnd() === `"${inner}"`);
    fields.push(isQuoted ? inner : written);
    quoted.push(isQuoted);
    start = end + 1;
  }
  return { line, fields, quoted };
}

/** Gives each record in turn the line that it starts at. */
function numberedFrom(line: number, separator: string): (parsed: Parsed) => CsvRecord {
  return (parsed) => {
    const record = asWritten(parsed, separator, line);
    line += countLines(parsed.raw);
    return record;
  };
}

/** The first records of some whole lines, which may stop within a quote. */
export function firstRecords(text: string, separator: string, firstLine: number, most: number): CsvRecord[] {
  const parsed = parseText(text, { ...AS_PEOPLE_WRITE, delimiter: separator, to: most, skip_records_with_error: true });
  return (parsed as unknown as Parsed[]).map(numberedFrom(firstLine, separator));
}

export function isBlank({ fields }: CsvRecord): boolean {
  return fields.every((field) => field.trim() === '');
}

async function* linesFrom(file: DataFile, firstLine: number): AsyncGenerator<string> {
  let skip = firstLine - 1;
  for await (let text of readLines(file)) {
    for (; skip > 0 && text; skip--) text = text.slice(text.indexOf('\n') + 1);
    yield text;
  }
}

/** The records from `firstLine` on, without blank rows. */
export async function* readRecords(file: DataFile, separator: string, firstLine: number): AsyncGenerator<CsvRecord[]> {
  const parser = pipeline(linesFrom(file, firstLine), parse({ ...AS_PEOPLE_WRITE, delimiter: separator }), () => {});
  const numbered = numberedFrom(firstLine, separator);
  try {
    for await (const first of parser) {
      const records: CsvRecord[] = [];
      for (let parsed = first; parsed; parsed = parser.read()) records.push(numbered(parsed));
      yield records.filter((record) => !isBlank(record));
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const line = firstLine - 1 + Number(error.lines) - countLines(String(error.raw).slice(0, -1));
    throw new UserError(
      `${file.path}:${line}: a quote opens and never closes.`,
      'Close it, and write a quote inside a value as "".',
    );
  }
}
