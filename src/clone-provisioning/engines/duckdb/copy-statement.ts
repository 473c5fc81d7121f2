import { StringDecoder } from 'node:string_decoder';
import { tokenize } from '../../../sql/parse.js';
import { decodeRow } from '../../../sql/copy-text.js';
import { SqlError, type Clone } from '../../engine.js';

type Chunks = Parameters<Clone['copyIn']>[1];

const TEXT_OPTIONS = `(FORMAT csv, HEADER false, AUTO_DETECT false, DELIMITER '\t', QUOTE '"', ESCAPE '"', NULLSTR '\\N',
  ALLOW_QUOTED_NULLS false, MAX_LINE_SIZE 16000000)`;
/** A line that is empty, or that holds a quote or an escape other than a whole `\N`. */
const NEEDS_QUOTES = /"|\\(?!N[\t\n])|[^\t\n]\\N|^\n/m;

function quoted(line: string): string {
  const cells = decodeRow(line.slice(0, -1)).map((cell) => (cell === null ? '\\N' : `"${cell.replaceAll('"', '""')}"`));
  return `${cells.join('\t')}\n`;
}

/** DuckDB does not read PostgreSQL's text format, but most of its lines are tab-separated CSV already. */
async function* textAsCsv(chunks: Chunks): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  const convert = (text: string): string =>
    NEEDS_QUOTES.test(text)
      ? text.replace(/[^\n]*\n/g, (line) => (NEEDS_QUOTES.test(line) ? quoted(line) : line))
      : text;
  let rest = '';
  for await (const chunk of chunks) {
    const text = rest + (typeof chunk === 'string' ? chunk : decoder.write(Buffer.from(chunk)));
    const end = text.lastIndexOf('\n') + 1;
    rest = text.slice(end);
    yield convert(text.slice(0, end));
  }
  if (rest) yield convert(`${rest}\n`);
}

/** Turns `COPY … FROM STDIN` and its rows into a COPY from `file`, and what that file must hold. */
export function copyFromFile(sql: string, data: Chunks, file: string): { sql: string; content: Chunks } {
  const tokens = tokenize(sql).filter(({ kind, text }) => kind !== 'comment' && text !== ';');
  const words = tokens.map(({ text }) => text.toLowerCase());
  const at = words.findIndex((word, i) => word === 'stdin' && words[i - 1] === 'from');
  const stdin = tokens[at];
  if (words[0] !== 'copy' || !stdin) throw new SqlError('only COPY … FROM STDIN takes rows', 'syntax');
  const isText = at === tokens.length - 1;
  const options = isText ? TEXT_OPTIONS : sql.slice(stdin.end);
  return { sql: `${sql.slice(0, stdin.start)}${file} ${options}`, content: isText ? textAsCsv(data) : data };
}
