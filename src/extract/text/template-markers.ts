import { lexemeAt } from '../../sql/lex.js';
import { findPlaceholders, precedesValue } from '../../sql/placeholder-styles.js';
import type { Span } from '../../sql/text-edits.js';
import { holePart, originOf, replaceParts, textOf, textPart, type Part } from './parts.js';

type Variables = Record<string, string>;

/** It stands for nothing until it is given a value, inside strings too. */
const COMMENT_MARKER = /\/\*\s*TEMPLATE:\s*(\w+)\s*\*\//g;
const MARKER =
  /\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|<%.*?%>|[$#]?\{[\w.\s]*\}|\$\(\w+\)|\$\d+(?::(?:raw|name|alias|value)\b|\^|~(?!\s*['$]))|%\w+%|%(?:\(\w+\)|\d+\$)?[sdvIL]\b|<\w+>|:"\w+"|:\w+|@\w+@/sy;
const QUOTED_MARKER = /\{\{[^"{}:]*\}\}|\$\{[\w.]+\}|%(?:\(\w+\))?[sd]\b/g;
const FROM_VALUE = /(\bdistinct|\b(extract|substring|trim|overlay)\s*\([^()]*)\s+from\s*$/i;
const BEFORE_TABLE = ['from', 'join', 'into', 'update', 'table'];

/** The value that the config gives for a marker or an expression, found by any name in it. */
function valueFor(code: string, variables: Variables): string | undefined {
  const names = [code, /(\w+)\W*$/.exec(code)?.[1] ?? ''].map((name) => name.toLowerCase());
  return Object.entries(variables).find(([name]) => names.includes(name.toLowerCase()))?.[1];
}

/** Tells a marker from the operators that it resembles: `a<b>c`, `n%size%2`, `list[1:n]` and `x::int`. */
function isMarkerHere(marker: string, previous: string, before: string, after: string): boolean {
  if (marker.startsWith(':'))
    return before !== ':' && (after === '.' || marker[1] === '"' || BEFORE_TABLE.includes(previous));
  if (/^[%<]\w/.test(marker)) return precedesValue(previous) || !/[\w)]/.test(before) || before === '_';
  return true;
}

/** A string may hold anything, so a mark counts only in a name, where the type refuses it, or if it has a value. */
function markersInQuotes(
  text: string,
  { start, end }: Span,
  previous: string,
  hasValue: (code: string) => boolean,
): Span[] {
  const isTyped =
    /^(interval|date|timestamp)$/.test(previous) ||
    /^::\s*(?!text|varchar|json)\w+\b(?!\[)/i.test(text.slice(end, end + 30));
  return [...text.slice(start, end).matchAll(QUOTED_MARKER)]
    .filter(
      ({ 0: found }) =>
        isTyped ||
        hasValue(found) ||
        (text[start] !== '$' && found[0] === '$') ||
        (text[start] === '"' && found[0] === '{'),
    )
    .map(({ 0: found, index }) => ({ start: start + index, end: start + index + found.length }));
}

function findMarkers(text: string, variables: Variables): Span[] {
  const hasValue = (code: string): boolean => /^[{$:]/.test(code) && valueFor(code, variables) !== undefined;
  const placeholders = new Map(findPlaceholders(text).map(({ start, end }) => [start, end]));
  const markers: Span[] = [];
  let previous = '';
  for (let start = 0; start < text.length;) {
    const lexeme = lexemeAt(text, start);
    let end = placeholders.get(start) ?? lexeme.end;
    MARKER.lastIndex = start;
    const marker = lexeme.kind === 'other' ? MARKER.exec(text)?.[0] : undefined;
    const markerEnd = start + (marker?.length ?? 0);
    const isTablePlace =
      marker !== undefined &&
      BEFORE_TABLE.includes(previous) &&
      !FROM_VALUE.test(text.slice(Math.max(0, start - 60), start));
    const isPlaceholder = placeholders.has(start) && markerEnd <= end && !isTablePlace;
    // In a value's place, `:name` is a parameter even if a variable shares its name.
    if (marker && text[start - 1] !== ':' && hasValue(marker) && !(isPlaceholder && marker.startsWith(':')))
      markers.push({ start, end: (end = markerEnd) });
    else if (marker && !isPlaceholder && isMarkerHere(marker, previous, text.charAt(start - 1), text.charAt(markerEnd)))
      markers.push({ start, end: (end = markerEnd) });
    else if (lexeme.kind === 'quoted') markers.push(...markersInQuotes(text, { start, end }, previous, hasValue));
    if (lexeme.kind !== 'space' && lexeme.kind !== 'comment') previous = text.slice(start, end).toLowerCase();
    start = end;
  }
  return markers;
}

function withCommentMarkers(parts: Part[], variables: Variables): Part[] {
  const edits = [...textOf(parts).matchAll(COMMENT_MARKER)].map(({ 0: marker, 1: name = '', index }) => {
    const value = valueFor(name, variables) ?? '';
    const { start, end } = originOf(parts, index, index + marker.length);
    const qualifier = value && !value.endsWith('.') && /schema/i.test(name) ? `${value}.` : value;
    return { start: index, end: index + marker.length, parts: [textPart(qualifier, start, end)] };
  });
  return replaceParts(parts, edits);
}

/** Turns template markers into holes, and gives holes the values that `variables` has for them. */
export function applyTemplates(written: Part[], variables: Variables): Part[] {
  const parts = withCommentMarkers(written, variables);
  const text = textOf(parts);
  const edits = findMarkers(text, variables).map(({ start, end }) => {
    return { start, end, parts: [holePart(text.slice(start, end), originOf(parts, start, end))] };
  });
  return replaceParts(parts, edits).map((part) => {
    const { kind, code = '', start, end } = part;
    const value = kind === 'hole' ? valueFor(code, variables) : undefined;
    return value === undefined ? part : textPart(code.startsWith(':"') ? `"${value}"` : value, start, end);
  });
}
