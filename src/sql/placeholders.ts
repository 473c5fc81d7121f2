import { lexemeAt } from './lex.js';
import { findPlaceholders, type Placeholder } from './placeholder-styles.js';
import { applyEdits, offsetBefore, type TextEdit } from './text-edits.js';

export interface NumberedSql {
  /** With every placeholder as `$1, $2, …`. */
  sql: string;
  /** The name of each `$n`, or null for a positional one. */
  paramNames: (string | null)[];
  /** From an index into `sql` to the index into the author's text. */
  originalOffset(offset: number): number;
  /** Puts the author's placeholders back into an edited `sql`. Null when they can't express it. */
  restore(sql: string): string | null;
}

interface Use {
  placeholder: Placeholder;
  number: number;
}

/** Drivers that paste values into the text allow two forms that PostgreSQL's own parameters don't. */
function numberedEdit({ placeholder, number }: Use): TextEdit {
  const { start, end, previous } = placeholder;
  if (previous.text === 'in') return { start, end, text: `($${number})` };
  if (isTypedLiteral(placeholder)) return { start: previous.start, end, text: `$${number}::${previous.text}` };
  return { start, end, text: `$${number}${placeholder.cast ?? ''}` };
}

function isTypedLiteral({ previous, style }: Placeholder): boolean {
  return style !== 'native' && ['interval', 'date', 'timestamp'].includes(previous.text);
}

function assignNumbers(placeholders: Placeholder[]): {
  uses: Use[];
  paramNames: (string | null)[];
} {
  const highest = placeholders.reduce((most, { number }) => Math.max(most, number ?? 0), 0);
  const paramNames = new Array<string | null>(highest).fill(null);
  const numbers = new Map<string | null, number>();
  // Beside `$n`, sqlc gives a name the lowest number that is left.
  const free = paramNames.flatMap((_, i) => (placeholders.some(({ number }) => number === i + 1) ? [] : i + 1));
  const take = (name: string | null): number => {
    const number = (name === null ? undefined : free.shift()) ?? paramNames.length + 1;
    paramNames[number - 1] = name;
    return number;
  };
  const uses = placeholders.map((placeholder) => {
    const number = placeholder.number ?? numbers.get(placeholder.name) ?? take(placeholder.name);
    if (placeholder.name !== null) numbers.set(placeholder.name, number);
    return { placeholder, number };
  });
  return { uses, paramNames };
}

/** Edits that undo a driver's escapes: `%%` beside `%s`, `??` beside `?`, and `\:` beside `:name`. */
function unescapes(text: string, styles: Set<Placeholder['style']>): TextEdit[] {
  const edits: TextEdit[] = [];
  const shorten = (start: number): number => edits.push({ start, end: start + 1, text: '' });
  if (styles.has('percent')) for (const { index } of text.matchAll(/%%/g)) shorten(index);
  if (styles.has('native') || !/\?\?|\\:/.test(text)) return edits;
  for (let at = 0; at < text.length; at = lexemeAt(text, at).end)
    if (text.startsWith('??', at) || text.startsWith('\\:', at)) shorten(at++);
  return edits;
}

function restoreUses(sql: string, text: string, uses: Use[]): string | null {
  const found = findPlaceholders(sql).filter(({ style }) => style === 'native');
  const isPositional = uses.some(({ placeholder }) => placeholder.name === null && placeholder.number === null);
  const keepsOrder = found.length === uses.length && found.every(({ number }, i) => number === uses[i]?.number);
  // A driver refuses a value that has no placeholder.
  const keepsAll = uses.every((use) => found.some(({ number }) => number === use.number));
  if (!keepsAll || (isPositional && !keepsOrder)) return null;
  const doubles = uses.some(({ placeholder }) => placeholder.style === 'percent') ? /%/g : null;
  const edits: TextEdit[] = [...(doubles ? sql.matchAll(doubles) : [])].map(({ index }) => {
    return { start: index, end: index, text: '%' };
  });
  for (const [i, { start, end, number }] of found.entries()) {
    const use = keepsOrder ? uses[i] : uses.find((candidate) => candidate.number === number);
    if (!use) return null;
    const edit = numberedEdit(use);
    const from = start - edit.text.indexOf('$');
    const isList = use.placeholder.isList || use.placeholder.previous.text === 'in';
    if (!sql.startsWith(edit.text, from) || (isList && !/\bin\s*\($/i.test(sql.slice(0, start)))) return null;
    edits.push({
      start: from,
      end: Math.max(end, from + edit.text.length),
      text: text.slice(edit.start, edit.end),
    });
  }
  return applyEdits(sql, edits);
}

/** sqlc's `sqlc.embed(t)` stands for all of a table's columns. */
function embeds(text: string): TextEdit[] {
  return [...text.matchAll(/\bsqlc\.embed\(\s*([\w."]+)\s*\)/gi)].map((match) => {
    return {
      start: match.index,
      end: match.index + match[0].length,
      text: `${match[1]}.*`,
    };
  });
}

/**
 * Turns any driver's placeholders into PostgreSQL's own. Lines stay where they were.
 *
 *   SELECT tags ? 'new' FROM posts WHERE id = :id::int
 *   SELECT tags ? 'new' FROM posts WHERE id = $1::int
 */
export function numberPlaceholders(text: string): NumberedSql {
  const placeholders = findPlaceholders(text);
  const { uses, paramNames } = assignNumbers(placeholders);
  const styles = new Set(placeholders.map(({ style }) => style));
  const others = [...unescapes(text, styles), ...embeds(text)].filter(
    (edit) => !placeholders.some(({ start, end }) => edit.start < end && edit.end > start),
  );
  const edits = uses.map((use) => {
    const edit = numberedEdit(use);
    // `LIMIT?` must not become the name `LIMIT$1`.
    const gap = /\w/.test(text.charAt(edit.start - 1)) ? ' ' : '';
    return {
      ...edit,
      text: gap + edit.text + text.slice(edit.start, edit.end).replace(/[^\n]/g, ''),
    };
  });
  const sql = applyEdits(text, [...edits, ...others]);
  return {
    sql,
    paramNames,
    originalOffset: (offset) => offsetBefore([...edits, ...others], offset),
    restore(edited) {
      if (edited === sql) return text;
      const restored = restoreUses(edited, text, uses);
      const losesEscape = others.some(({ start }) => text[start] !== '%');
      // A new `?` operator, say, would be read by the driver as one more placeholder.
      const addsOperator = styles.has('question') && edited.split('?').length > sql.split('?').length;
      return losesEscape || addsOperator ? null : restored;
    },
  };
}
