import { tokenize } from '../../sql/parse.js';
import { applyEdits, type TextEdit } from '../../sql/text-edits.js';
import type { Query } from './query.js';
import { indentationAt } from './style.js';

/** Applies edits, and puts each comment that they would lose on a line of its own above the place where it stood. */
export function applyKeepingComments(query: Query, edits: TextEdit[]): string {
  const edited = applyEdits(query.sql, edits);
  if (query.spans.comments.length === 0) return edited;
  const tokens = tokenize(edited);
  const left = tokens.filter(({ kind }) => kind === 'comment').map(({ text }) => text);
  const lost = query.spans.comments.filter(({ text }) => {
    const index = left.indexOf(text);
    return index < 0 || !left.splice(index, 1);
  });
  const restored = lost.map(({ start, text }): TextEdit => {
    const dropper = edits.find((edit) => edit.start <= start && start < edit.end);
    const before = edits.filter((edit) => edit.end <= (dropper?.start ?? start));
    const place = before.reduce((at, edit) => at + edit.text.length - (edit.end - edit.start), dropper?.start ?? start);
    const lineStart = place === 0 ? 0 : edited.lastIndexOf('\n', place - 1) + 1;
    const at = tokens.find((token) => token.start < lineStart && lineStart < token.end)?.start ?? lineStart;
    const ending = query.style.isOneLine && !text.startsWith('--') ? ' ' : '\n';
    return { start: at, end: at, text: indentationAt(edited, place) + text + ending };
  });
  return applyEdits(edited, restored);
}
