import { lexemes } from '../../lex.js';
import { tryParse } from '../../parse.js';
import { opensWith } from '../../phrases.js';
import { SpanFinder, trySpans } from '../../spans.js';
import { applyEdits, type TextEdit } from '../../text-edits.js';
import { findAll, lastName } from '../../walk.js';
import { openingOf } from '../../words.js';
import type { RoleMapping } from './role-record.js';

const SELECT = 'SELECT ';

/** The words and signs inside an expression's strings, with their places in it. Each string ends in an empty one. */
function insideStrings(expression: string): TextEdit[] {
  return [...lexemes(expression)].flatMap(({ kind, text, start, end }) => {
    if (kind !== 'quoted' || text[0] === '"') return [];
    const opening = text[0] === '$' ? text.indexOf('$', 1) + 1 : text.indexOf("'") + 1;
    const inner = [...lexemes(text.slice(opening, text[0] === '$' ? -opening : -1))]
      .filter((piece) => piece.kind !== 'space' && piece.kind !== 'comment')
      .map((piece) => ({ text: piece.text, start: start + opening + piece.start, end: start + opening + piece.end }));
    return [...inner, { text: '', start: end, end }];
  });
}

/** Sends the argument that fills a placeholder of `format` through the record. */
function mapArgument(expression: string, index: number, roles: RoleMapping): TextEdit | null {
  const sql = SELECT + expression;
  const call = findAll(tryParse(sql), 'FuncCall').find(({ funcname }) => lastName(funcname) === 'format');
  const argument = call?.args?.[index + 1];
  const span = argument && trySpans(() => new SpanFinder(sql).expression(argument));
  if (!span) return null;
  const text = `${roles.record()}.stand_in((${sql.slice(span.start, span.end)})::text)`;
  return { start: span.start - SELECT.length, end: span.end - SELECT.length, text };
}

/**
 * The expression of an EXECUTE that puts together a GRANT, a REVOKE or a policy, with stand-ins for its roles.
 * Null for any other command, and for one whose roles can't be found.
 */
export function mapRolesInCommand(expression: string, opening: string, roles: RoleMapping): string | null {
  const words = openingOf(opening);
  const isPolicy = words.includes('policy') && opensWith(words, 'create|alter|drop policy');
  if (!isPolicy && !opensWith(words, 'grant|revoke', 'alter default privileges')) return null;
  const pieces = insideStrings(expression);
  const word = (at: number): string => pieces[at]?.text.toLowerCase() ?? '';
  const keyword = pieces.findIndex((_, at) => ['to', ...(isPolicy ? ['using', 'check'] : ['from'])].includes(word(at)));
  if (isPolicy && (word(keyword) !== 'to' || word(keyword - 1) === 'rename')) return expression;
  // With no ON, it is a role that is granted.
  if (keyword < 0 || !pieces.slice(0, keyword).some((_, at) => word(at) === 'on')) return null;
  const edits: TextEdit[] = [];
  for (let at = keyword; at === keyword || word(at) === ','; at += word(at + 1) === '%' ? 3 : 2) {
    const role = pieces[at + 1];
    if (!role?.text) return null;
    if (role.text === '%') {
      const index = pieces.slice(0, at + 1).filter(({ text }) => text === '%').length;
      const edit = ['i', 's'].includes(word(at + 2)) ? mapArgument(expression, index, roles) : null;
      if (!edit) return null;
      edits.push(edit);
    } else if (word(at + 1) !== 'public') {
      edits.push({ ...role, text: roles.standIn(role.text[0] === '"' ? role.text.slice(1, -1) : word(at + 1)) });
    }
  }
  return applyEdits(expression, edits);
}
