import { lexemeAt } from './lex.js';
import type { Span } from './text-edits.js';

type Style = 'native' | 'question' | 'colon' | 'at' | 'percent' | 'braces' | 'sqlc' | 'angle';

export interface Placeholder extends Span {
  style: Style;
  name: string | null;
  /** Set when the placeholder carries its own number, as `$2` and `?2` do. */
  number: number | null;
  /** It expands to several values, so it can only stand in an IN list. */
  isList: boolean;
  /** The `::uuid` of `{{id::uuid}}`. */
  cast?: string;
  /** The token before it, in lower case. */
  previous: { text: string; start: number };
}

/** PostgreSQL's own limit on parameters. */
const MAX_NUMBER = 65_535;

/** In each pattern, the group that matched holds the name or the number. */
const SPELLINGS: [Style, RegExp][] = [
  ['native', /\$(\d+)(?::(?:csv|list|json)\b)?/y],
  ['question', /\?(\d+)?(?!\?)/y],
  ['colon', /:(?:([\p{L}_][\p{L}\w]*(?:\.[a-z_]\w*)*)(?:!(?![=~]))?|(\d+)|'(\w+)'|#\{([^{}]+)\})/iuy],
  ['at', /@([\p{L}_][\p{L}\w]*)/uy],
  ['percent', /%(?:\((\w+)\))?[sbt]\b/y],
  ['braces', /[$#]\{\s*([^{}\n]+?)\s*\}|\$[(</]([\w.]+)(?::\w+)?[)>/]|\$([a-z_]\w*)\b(?!\$)/iy],
  ['braces', /\{\{\s*(\w+)\s*(?:::[\w[\] ]+)?\}\}/y],
  ['sqlc', /sqlc\.(?:n?arg|slice)\s*\(\s*['"]?(\w+)['"]?\s*\)/iy],
  ['angle', /<(\w+)>(?=\s*\))/y],
];

/** Keywords that a value can follow. After any other word, `?`, `:`, `@` and `%` are operators. */
const BEFORE_VALUE = new Set(
  `select where and or not in like ilike limit offset then else when case between symmetric values by on having return
   returning from for distinct all any some interval date timestamp zone escape to first next placing variadic both
   leading trailing default rows range is glob match regexp`.split(/\s+/),
);

/** Whether a value, rather than an operator, comes after this token. */
export function precedesValue(token: string): boolean {
  return BEFORE_VALUE.has(token) || /^[-+*/<>=~!@#%^&|?,([:;]?$/.test(token);
}

function matchAt(text: string, start: number, previous: Placeholder['previous']): Placeholder | null {
  for (const [style, pattern] of SPELLINGS) {
    pattern.lastIndex = start;
    const match = pattern.exec(text);
    if (!match) continue;
    const label = match.slice(1).find(Boolean) ?? null;
    const number = label !== null && /^\d+$/.test(label) ? Number(label) : null;
    if (number !== null && number > MAX_NUMBER) return null;
    const isList = style === 'angle' || /^sqlc\.slice|:(csv|list)$/i.test(match[0]);
    return { start, end: pattern.lastIndex, style, name: number === null ? label : null, number, isList, previous };
  }
  return null;
}

function fitsPlace({ style, previous, start, end }: Placeholder, text: string): boolean {
  if (style === 'native' || style === 'sqlc') return true;
  if (style === 'angle') return previous.text === '(';
  // A marker that is joined to a name, as in `{{schema}}.users`, is a template.
  if (/[.\w]/.test(text.charAt(end))) return false;
  if (/^:[A-Z_\d]+\./.test(text.slice(start, end))) return false;
  if (style === 'braces') return precedesValue(previous.text);
  if (text[start - 1] === text[start] || text[start - 1] === '\\') return false;
  // Columns are often called `date` or `timestamp`, but no operator follows one with nothing after it.
  if (style === 'question' && /^[|&]?\s*('|array\b)/i.test(text.slice(end, end + 12))) return false;
  return precedesValue(previous.text);
}

/** `tags<@other` and `list[:n]` are PostgreSQL's own, unless the statement has such placeholders elsewhere. */
function isAmbiguous({ style, start, previous }: Placeholder, text: string): boolean {
  if (style === 'at') return text[start - 1] === '<' || text[start - 1] === '^';
  return (
    style === 'colon' &&
    previous.text === '[' &&
    !/array\s*$/i.test(text.slice(Math.max(0, previous.start - 9), previous.start))
  );
}

/** The placeholders of a statement in order, outside its strings and comments. */
export function findPlaceholders(text: string): Placeholder[] {
  const found: Placeholder[] = [];
  let previous = { text: '', start: 0 };
  for (let at = 0; at < text.length;) {
    const { kind, end } = lexemeAt(text, at);
    const mayStart = kind === 'other' ? '$?:@%#{<'.includes(text.charAt(at)) : kind === 'word' && text[end] === '.';
    const candidate = mayStart ? matchAt(text, at, previous) : null;
    if (candidate && fitsPlace(candidate, text)) {
      const cast = text.startsWith('{{', at) ? /::[\w[\] ]+/.exec(text.slice(at, candidate.end))?.[0] : undefined;
      found.push(cast ? { ...candidate, cast: cast.trim() } : candidate);
      [previous, at] = [{ text: '$1', start: at }, candidate.end];
      continue;
    }
    if (kind !== 'space' && kind !== 'comment') previous = { text: text.slice(at, end).toLowerCase(), start: at };
    at = end;
  }
  const certain = new Set(found.filter((one) => !isAmbiguous(one, text)).map(({ style }) => style));
  // No driver takes these beside `$1`: there they are operators, or marks of a format string.
  if (certain.has('native')) for (const style of ['question', 'percent', 'colon'] as const) certain.delete(style);
  return found.filter(({ style }) => certain.has(style));
}
