import type { Cell } from '../schemas/rows.js';

const SPECIAL = /[\\\t\n\r]/;
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };
const MEANINGS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** One cell in the text format of COPY. */
export function encodeCell(cell: Cell): string {
  if (cell === null) return '\\N';
  return SPECIAL.test(cell) ? cell.replace(/[\\\t\n\r]/g, (char) => ESCAPES[char] ?? char) : cell;
}

function unescape(_: string, octal?: string, hex?: string, char = ''): string {
  if (octal ?? hex) return String.fromCharCode(octal ? parseInt(octal, 8) : parseInt(hex ?? '', 16));
  return MEANINGS[char] ?? char;
}

/** The cells of one line in the text format of COPY. */
export function decodeRow(line: string): Cell[] {
  if (!line.includes('\\')) return line.split('\t');
  return line
    .split('\t')
    .map((cell) => (cell === '\\N' ? null : cell.replace(/\\(?:([0-7]{1,3})|x([\da-f]{1,2})|(.))/gi, unescape)));
}
