export interface SlashCommand {
  verb: 'verify' | 'accept' | 'help';
  /** The rest of the command's line. */
  words: string[];
  /** The first fenced block of SQL. */
  sql: string | null;
}

const SQL_FENCES = ['', 'sql', 'postgres', 'postgresql', 'pgsql', 'psql', 'duckdb'];

/** A command starts a line of the comment's own text: one that is quoted, fenced or hidden is not obeyed. */
export function parseCommand(body: string): SlashCommand | null {
  // People often open the fence on the command's own line.
  const tidied = body.replace(/^( {0,3}\/querydoc[^`\r\n]*)(```\w*[ \t]*)$/im, '$1\n$2');
  const { text, blocks } = splitFences(tidied.split(/\r\n?|\n/));
  const visible = text.join('\n').replace(/<!--[^]*?(?:-->|$)/g, '');
  const line = /^ {0,3}\/querydoc(?:[ \t]+(.*))?$/im.exec(visible);
  if (!line) return null;

  const [first = '', ...words] = (line[1] ?? '').trim().split(/\s+/);
  const verb = first.toLowerCase().replace(/[.,:!]$/, '');
  const sql = blocks
    .find(({ info }) => SQL_FENCES.includes(info))
    ?.lines.join('\n')
    .trim();
  return { verb: verb === 'verify' || verb === 'accept' ? verb : 'help', words, sql: sql || null };
}

function splitFences(lines: string[]): { text: string[]; blocks: { info: string; lines: string[] }[] } {
  const text: string[] = [];
  const blocks: { info: string; lines: string[] }[] = [];
  let open: string | null = null;
  for (const line of lines) {
    const [, fence = '', info = ''] = /^ {0,3}(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    if (open === null && fence) {
      open = fence;
      blocks.push({ info: info.trim().toLowerCase(), lines: [] });
    } else if (open === null) text.push(line);
    else if (fence.startsWith(open) && !info.trim()) open = null;
    else blocks.at(-1)!.lines.push(line);
  }
  return { text, blocks };
}

/** The statements that `word` names: by id, by name, or by file. */
export function namedBy<T extends { statement: string }>(word: string, statements: T[]): T[] {
  const name = word.replace(/^`+|`+$/g, '');
  return statements.filter(
    ({ statement }) => statement === name || statement.endsWith(`:${name}`) || statement.startsWith(`${name}:`),
  );
}

/** Tells a mistyped id or path from the first word of a remark. */
export function looksLikeAName(word: string): boolean {
  return /^`|\w[./:_]\w|[a-z][A-Z]|[a-zA-Z]\d/.test(word) && !word.includes('://');
}
