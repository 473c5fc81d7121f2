import { UserError } from '../../../schemas/user-error.js';
import type { DataFile } from '../../data-source.js';
import { countLines, MAX_RECORD_LENGTH, readLines } from '../loading/text-stream.js';

export interface CsvRecord {
  line: number;
  fields: string[];
  /** The fields that stood in quotes, which tells an empty text from no value. */
  quoted?: boolean[];
}

/** The quote that closes a field: one that is not doubled. -1 when the text ends first. */
function closingQuote(text: string, from: number): number {
  let at = text.indexOf('"', from);
  while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
  return at;
}

/** Reads the record at `start`, and gives the index of its last line's end; -1 when a quote is still open. */
function readQuoted(text: string, start: number, separator: string, record: Required<CsvRecord>): number {
  for (let at = start; ; at++) {
    let opening = at;
    while (text[opening] === ' ') opening++;
    const isQuoted = text[opening] === '"';
    const close = isQuoted ? closingQuote(text, opening + 1) : at - 1;
    if (isQuoted && close < 0) return -1;
    let end = close + 1;
    while (text[end] !== separator && text[end] !== '\n') end++;
    const inner = isQuoted ? text.slice(opening + 1, close) : '';
    const tail = text.slice(close + 1, end);
    // Text after the closing quote, as in `"Best" offer`, shows that the quotes were part of the value.
    const isWhole = isQuoted && tail.trim() === '';
    record.fields.push(isWhole ? (inner.includes('"') ? inner.replaceAll('""', '"') : inner) : text.slice(at, end));
    record.quoted.push(isWhole);
    at = end;
    if (text[at] === '\n') return at;
  }
}

/** The finished records of a run of whole lines, and the text of an unfinished one. */
export function cutRecords(
  text: string,
  separator: string,
  firstLine: number,
): { records: CsvRecord[]; rest: string; line: number } {
  const records: CsvRecord[] = [];
  let [at, line, quote] = [0, firstLine, text.indexOf('"')];
  while (at < text.length) {
    let end = text.indexOf('\n', at);
    if (quote < 0 || quote > end) {
      records.push({ line, fields: text.slice(at, end).split(separator) });
    } else {
      const record = { line, fields: [], quoted: [] };
      const lineEnd = end;
      if ((end = readQuoted(text, at, separator, record)) < 0) break;
      records.push(record);
      if (end > lineEnd) line += countLines(text, at, end);
      quote = text.indexOf('"', end);
    }
    [at, line] = [end + 1, line + 1];
  }
  return { records, rest: text.slice(at), line };
}

export function isBlank({ fields }: CsvRecord): boolean {
  return fields.every((field) => field.trim() === '');
}

/** The records from `firstLine` on, without blank rows. */
export async function* readRecords(file: DataFile, separator: string, firstLine: number): AsyncGenerator<CsvRecord[]> {
  let [rest, line, skip] = ['', firstLine, firstLine - 1];
  for await (let text of readLines(file)) {
    for (; skip > 0 && text; skip--) text = text.slice(text.indexOf('\n') + 1);
    if (rest.length > MAX_RECORD_LENGTH) break;
    if (rest && !text.includes('"')) {
      rest += text;
      continue;
    }
    const cut = cutRecords(rest + text, separator, line);
    ({ rest, line } = cut);
    yield cut.records.filter((record) => !isBlank(record));
  }
  if (rest)
    throw new UserError(
      `${file.path}:${line}: a quote opens and never closes.`,
      'Close it, and write a quote inside a value as "".',
    );
}
