import { tryParse } from '../../../sql/parse.js';
import { as, lastName, literalText, withoutCasts } from '../../../sql/walk.js';

/** What a query tells its caller of the rows that it picks. */
type Answer = 'count' | 'exists' | 'a row if any' | 'rows';

function answerOf(sql: string): Answer | null {
  const select = as(tryParse(sql), 'SelectStmt');
  if (!select) return null;
  const [only, more] = (select.targetList ?? []).map((target) => withoutCasts(as(target, 'ResTarget')?.val));
  if (!only || more || select.groupClause) return 'rows';
  const call = as(only, 'FuncCall');
  if (call && !call.over && lastName(call.funcname) === 'count') return 'count';
  if (as(only, 'SubLink')?.subLinkType === 'EXISTS_SUBLINK' && !select.fromClause) return 'exists';
  return 'A_Const' in only && literalText(select.limitCount) === '1' ? 'a row if any' : 'rows';
}

/**
 * An edit may leave the counting to the database, or ask only whether there are rows. Gives two queries that answer
 * the narrower of the two questions, or null when both ask the same.
 */
export function alignCounts(texts: [string, string]): [string, string] | null {
  const answers = texts.map(answerOf);
  if (answers.includes(null) || answers[0] === answers[1]) return null;
  const asksIfAny = answers.some((answer) => answer === 'exists' || answer === 'a row if any');
  const narrowed = (sql: string, answer: Answer | null | undefined): string => {
    if (answer === 'exists') return `SELECT (${sql}) AS found`;
    if (answer === 'count') return asksIfAny ? `SELECT (${sql}) > 0 AS found` : `SELECT (${sql}) AS count`;
    return asksIfAny ? `SELECT EXISTS (${sql}) AS found` : `SELECT count(*) AS count FROM (${sql}) AS picked`;
  };
  return [narrowed(texts[0], answers[0]), narrowed(texts[1], answers[1])];
}
