import { isPlannable, writesIn } from '../../sql/classify.js';
import { parseOne, SqlSyntaxError, type Node } from '../../sql/parse.js';
import { findPlaceholders } from '../../sql/placeholder-styles.js';
import { numberPlaceholders } from '../../sql/placeholders.js';
import { fillHoles, isValuePlace } from './fill-holes.js';
import { HOLE, originOf, PARAM, replaceParts, textOf, textPart, type Part } from './parts.js';
import { applyTemplates } from './template-markers.js';
import { looseTokens } from '../../sql/tokens.js';

/** One statement, made ready to run. */
export interface Prepared {
  sql: string;
  paramNames: (string | null)[];
  /** Null when it does not parse, or when its holes can't be filled. */
  tree: Node | null;
  /** Its offset indexes the file, and `rest` is the text from there on. */
  error: { message: string; offset: number; rest: string } | null;
  /** The code of each piece that is known only at run time. */
  holes: string[];
  /** From an edited `sql` back to the author's placeholders, with `PARAM` and its number for a tagged value. */
  restore(sql: string): string | null;
}

const LIST_EDGE = /^[(,]$/;
const TAKES_NO_PARAMS = /^(grant|revoke|create|alter|drop|comment|set|truncate)$/;
const ROWS_MARKER = /(\(([^()]*)\)\s*values\s*)(%s|:\w+!?|<\w+>|\?)/i;

/** In a tagged template, an interpolation where no value can stand is a nested fragment. */
function demoteParams(parts: Part[]): Part[] {
  const text = textOf(parts);
  if (!text.includes(PARAM)) return parts;
  const tokens = looseTokens(text);
  const isValue = tokens.flatMap(({ text: token }, i) => {
    const [previous = '', next = ''] = [tokens[i - 1]?.text, tokens[i + 1]?.text];
    const fits = isValuePlace(tokens, i) || LIST_EDGE.test(previous) || /^([<>=!]|is|in|between|as)$/.test(next);
    return [...token.matchAll(new RegExp(PARAM, 'g'))].map(() => token === PARAM && fits && next !== '.');
  });
  let seen = 0;
  return parts.map((part) =>
    part.kind === 'param' && !isValue[seen++] ? { ...part, kind: 'hole', text: HOLE } : part,
  );
}

/** `VALUES %s` and its like stand for many rows. One row is enough to run the statement. */
function expandRows(parts: Part[]): Part[] {
  const match = ROWS_MARKER.exec(textOf(parts));
  if (!match) return parts;
  const { index, 1: head = '', 2: columns = '', 3: marker = '' } = match;
  const [start, end] = [index + head.length, index + head.length + marker.length];
  const origin = originOf(parts, start, end);
  const row = columns
    .split(',')
    .flatMap((column, i): Part[] => [
      textPart(i === 0 ? '(' : ', ', origin.start, origin.end),
      { kind: 'param', text: PARAM, code: column.trim(), ...origin },
    ]);
  return replaceParts(parts, [{ start, end, parts: [...row, textPart(')', origin.start, origin.end)] }]);
}

function parse(sql: string): { tree: Node | null; error: SqlSyntaxError | null } {
  try {
    return { tree: parseOne(sql), error: null };
  } catch (error) {
    if (error instanceof SqlSyntaxError) return { tree: null, error };
    throw error;
  }
}

/** Each param takes a placeholder that is named after its code. `codes` has null for a guessed one. */
function nameParams(text: string, codes: (string | null)[]): string {
  let seen = 0;
  return text.replaceAll(PARAM, () => {
    const code = codes[seen++];
    return `#{${PARAM}${code ? codes.indexOf(code) : seen - 1}}`;
  });
}

function guess(parts: Part[], holes: string[]): Prepared {
  const text = textOf(parts);
  const filled = fillHoles(text);
  const { sql, paramNames } = numberPlaceholders(nameParams(filled?.text ?? text, []));
  const { tree } = filled ? parse(sql) : { tree: null };
  // With a made-up condition, a write would look far wider than it is.
  const isFair = tree && isPlannable(tree) && !(filled?.altersRows && writesIn(tree).length > 0);
  const names = paramNames.map((name) => (name?.startsWith(PARAM) ? null : name));
  return { sql, paramNames: names, tree: isFair ? tree : null, error: null, holes, restore: () => null };
}

/** Applies templates, fills holes, numbers placeholders and parses. */
export function prepareSql(written: Part[], variables: Record<string, string>): Prepared {
  const parts = applyTemplates(expandRows(demoteParams(written)), variables);
  const holes = parts.flatMap(({ kind, code = '' }) => (kind === 'hole' ? [code] : []));
  if (holes.length > 0 && looseTokens(textOf(parts)).some(({ text }) => text.includes(HOLE)))
    return guess(parts, holes);

  const codes = parts.flatMap(({ kind, code = '' }) => (kind === 'param' ? [code] : []));
  const named = parts.map((part) => {
    return part.kind === 'param' ? { ...part, text: `#{${PARAM}${codes.indexOf(part.code ?? '')}}` } : part;
  });
  const numbered = numberPlaceholders(textOf(named));
  const { sql } = numbered;
  const { tree, error } = parse(sql);
  // PostgreSQL takes a parameter in fewer places than a driver that pastes values in.
  const offset = error ? numbered.originalOffset(error.offset) : 0;
  const pasted = error && findPlaceholders(textOf(named)).find((one) => one.style !== 'native' && one.start === offset);
  const isPasted =
    pasted &&
    (pasted.style === 'percent' || pasted.style === 'braces' || TAKES_NO_PARAMS.test(looseTokens(sql)[0]?.text ?? ''));
  return {
    sql,
    paramNames: numbered.paramNames.map((name) =>
      name?.startsWith(PARAM) ? (codes[Number(name.slice(1))] ?? null) : name,
    ),
    tree,
    error:
      error && !isPasted
        ? { message: error.message, offset: originOf(named, offset).start, rest: sql.slice(error.offset) }
        : null,
    holes: isPasted
      ? [
          pasted.name?.startsWith(PARAM)
            ? (codes[Number(pasted.name.slice(1))] ?? '')
            : textOf(named).slice(pasted.start, pasted.end),
        ]
      : [],
    restore(edited) {
      const restored = textOf(parts) === textOf(written) ? numbered.restore(edited) : null;
      return restored?.replace(new RegExp(`#\\{(${PARAM}\\d+)\\}`, 'g'), '$1;') ?? null;
    },
  };
}
