import type { Race } from '../schemas/race.js';
import { looseTokens } from '../sql/tokens.js';
import type { Block } from './evidence.js';

const MAX_SQL = 130;
const MAX_VALUE = 70;
const MAX_ENDINGS = 6;

const cut = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length)}…` : text);

function oneLine(sql: string): string {
  const tokens = looseTokens(sql);
  return tokens
    .map(({ start, end }, i) => (start > (tokens[i - 1]?.end ?? start) ? ' ' : '') + sql.slice(start, end))
    .join('');
}

/** A column for each session with time running down, and then how it ends beside the serial orders. */
export function timelineBlocks({ kind, timeline, endings }: Race): Block[] {
  const rows = timeline
    .filter(({ session, sql }) => session !== 'C' && sql !== 'BEGIN')
    .map(({ session, sql, outcome }) => {
      const cell = [sql === null ? 'goes on' : cut(oneLine(sql), MAX_SQL), cut(outcome, MAX_VALUE)]
        .filter(Boolean)
        .join(' → ');
      return session === 'A' ? [cell, ''] : ['', cell];
    });
  if (kind === 'deadlock') rows.push(['deadlock: waits for B', 'deadlock: waits for A']);
  const held = timeline.find(({ session }) => session === 'C')?.sql;
  const ends = endings
    .slice(0, MAX_ENDINGS)
    .map(({ of, interleaved, a_then_b, b_then_a }) =>
      [of, interleaved, a_then_b, b_then_a].map((text) => cut(text, MAX_VALUE)),
    );
  const ending: Block = { kind: 'table', headings: ['Ending', 'As above', 'A, then B', 'B, then A'], rows: ends };
  return [
    {
      kind: 'text',
      text: held
        ? `To stop them midway, a third session holds \`${held}\` and lets go when both wait:`
        : 'In this order:',
    },
    { kind: 'table', headings: ['Session A', 'Session B'], rows },
    ...(ends.length > 0 ? [{ kind: 'text', text: 'That ends as neither order does:' } as const, ending] : []),
  ];
}
