import { applyEdits, type TextEdit } from '../../sql/text-edits.js';
import { HOLE, PARAM } from './parts.js';
import { looseTokens, type LooseToken } from '../../sql/tokens.js';

export interface Guess {
  /** With `PARAM` where a hole is taken for a value. */
  text: string;
  /** A condition, a clause or a column was left out or made up, so the statement may reach other rows. */
  altersRows: boolean;
}

type Fill = TextEdit & { altersRows?: boolean };

const BEFORE_VALUE = /^([-+*/<>=~|@[]|like|ilike|limit|offset|between|then|else|in|zone|interval|first|next)$/;
const BEFORE_CONDITION = /^(where|and|or|not|on|having|when)$/;
const BEFORE_TABLE = /^(from|join|into|update|table|truncate|using|only|view|index|call|with)$/;
const CLAUSES = /^(select|from|where|by|values|set|returning|having|limit|on|into)$/;
const OPERATOR = /^([-+*/<>=!~|@:]|is|in|like|ilike|between)$/;
const CONDITION_GOES_ON =
  /^(|\)|;|and|or|order|group|limit|offset|returning|then|union|for|having|left|join|inner|where)$/;

/** Whether a value stands at this token, going by its neighbours. */
export function isValuePlace(tokens: LooseToken[], i: number): boolean {
  const [previous = '', next = ''] = [tokens[i - 1]?.text, tokens[i + 1]?.text];
  const endsRange = previous === 'and' && tokens.slice(Math.max(0, i - 8), i).some(({ text }) => text === 'between');
  const isCompared = previous === 'from' && (tokens[i - 2]?.text === 'distinct' || tokens[i - 4]?.text === 'extract');
  const isStar = previous === '*' && /^(select|returning|,|\.)$/.test(tokens[i - 2]?.text ?? '');
  const endsPlaceholder = previous === '>' && tokens[i - 3]?.text === '<';
  return (BEFORE_VALUE.test(previous) && !isStar && !endsPlaceholder) || endsRange || isCompared || next === ':';
}

function clauseOf(tokens: LooseToken[], i: number): string {
  return tokens.findLast(({ text }, at) => at < i && CLAUSES.test(text))?.text ?? '';
}

function fillFor(tokens: LooseToken[], i: number, token: LooseToken): Fill | null {
  const { start, end, text } = token;
  const [before, after] = [tokens[i - 1], tokens[i + 1]];
  const [previous = '', next = ''] = [before?.text, after?.text];
  const stand = (standIn: string): Fill => ({ start, end, text: standIn, altersRows: true });
  if (text === `'${HOLE}'`) return { start, end, text: PARAM };
  if (token.isQuoted && text[0] !== '"') return { start, end, text: '', altersRows: false };
  if (after && next === '.' && text.replaceAll('"', '') === HOLE) return { start, end: after.end, text: '' };
  if (before?.end === start && /^[$:@]$/.test(previous) && tokens[i - 2]?.text !== ':')
    return { start: before.start, end, text: PARAM };
  // As in `FROM ${schema}users`, where the hole brings its own dot.
  if (BEFORE_TABLE.test(previous) && new RegExp(`^${HOLE}[a-z]\\w*$`).test(text))
    return { start, end: start + 1, text: '' };
  if (new RegExp(`^[\\w$]*[a-z\\d]${HOLE}+$`).test(text)) return { ...stand(''), start: start + text.indexOf(HOLE) };
  if (text.replaceAll(HOLE, '') !== '' || previous === '.') return null;
  if (isValuePlace(tokens, i)) return { start, end, text: PARAM };
  if (BEFORE_TABLE.test(previous) || previous === 'set') return null;
  if (BEFORE_CONDITION.test(previous))
    return stand(OPERATOR.test(next) ? 'NULL' : CONDITION_GOES_ON.test(next) || next === HOLE ? 'TRUE' : '');
  const clause = clauseOf(tokens, i);
  if (previous === 'by' || (previous === ',' && clause === 'by')) return stand('1');
  if (!/^(select|distinct|returning|,|\()$/.test(previous)) return stand('');
  if (clause === 'values' || tokens[i - 2]?.text === 'in') return { start, end, text: PARAM };
  return stand(/^(|[,)]|from|as)$/.test(next) || OPERATOR.test(next) ? 'NULL' : '');
}

/**
 * Puts the plainest stand-in into each hole, so that the constant part of dynamic SQL can be run.
 * Null when a hole is a table, or a part of a name.
 *
 *   SELECT id FROM ${schema}.posts WHERE ${filter} ORDER BY ${order} LIMIT ${size}
 *   SELECT id FROM posts WHERE TRUE ORDER BY 1 LIMIT $1
 */
export function fillHoles(text: string): Guess | null {
  const tokens = looseTokens(text);
  const fills: Fill[] = [];
  for (const [i, token] of tokens.entries()) {
    if (!token.text.includes(HOLE)) continue;
    const fill = fillFor(tokens, i, token);
    if (!fill) return null;
    // A hole within a string is filled below.
    if (fill.altersRows !== false) fills.push(fill);
  }
  return { text: applyEdits(text, fills).replaceAll(HOLE, '1'), altersRows: fills.some((fill) => fill.altersRows) };
}
