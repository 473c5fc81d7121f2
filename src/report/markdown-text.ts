const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '|': '&#124;' };
const ZERO_WIDTH_SPACE = '\u200b';

function longestBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}

function oneLine(text: string): string {
  return text.replace(/\s*[\r\n\u2028\u2029]\s*/g, ' ');
}

/** Text that can't become markup, a link, a mention or an issue reference. */
export function escapeText(text: string): string {
  return oneLine(text)
    .replace(/[\\`*_[\]~$]|^[-+=#]/g, '\\$&')
    .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)|GH-(?=\d)/gi, `$&${ZERO_WIDTH_SPACE}`)
    .replace(/[&<>|]/g, (char) => ENTITIES[char] ?? char);
}

export function codeSpan(text: string): string {
  const content = oneLine(text) || ' ';
  const fence = '`'.repeat(longestBackticks(content) + 1);
  return fence.length > 1 ? `${fence} ${content} ${fence}` : fence + content + fence;
}

/** A message whose names stand in backticks. Stray backticks in a name can only move where code starts and ends. */
export function prose(message: string): string {
  const parts = message.split(/(?<!`)`([^`]+)`(?!`)/);
  return parts.map((part, i) => (i % 2 ? codeSpan(part) : escapeText(part))).join('');
}

export function codeBlock(text: string, info = ''): string {
  const fence = '`'.repeat(Math.max(3, longestBackticks(text) + 1));
  return `${fence}${info}\n${text}\n${fence}`;
}

/** Cells are plain text; null is SQL's NULL, set apart from the string 'NULL'. */
export function table(headings: string[], rows: (string | null)[][]): string {
  const line = (cells: (string | null)[]): string =>
    `| ${cells.map((cell) => (cell === null ? '*NULL*' : escapeText(cell))).join(' | ')} |`;
  return [line(headings), `|${'---|'.repeat(headings.length)}`, ...rows.map(line)].join('\n');
}

/** `body` is Markdown already. */
export function details(summary: string, body: string): string {
  return `<details><summary>${escapeText(summary)}</summary>\n\n${body}\n\n</details>`;
}
