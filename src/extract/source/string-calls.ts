import type { Span } from '../../sql/text-edits.js';
import { PARAM, sliceParts, textOf, textPart, type Part } from '../text/parts.js';
import type { Language } from './language.js';
import { concat, constantOf, hole, itemsOf, listOf, mapTexts, valueOf, type Value } from './values.js';

export interface Operand {
  /** Null when it is not known to be a string. */
  value: Value | null;
  code: string;
  name?: string;
}

export interface KnownCall {
  name: string;
  receiver: Operand | null;
  args: Operand[];
  span: Span;
  language: Language;
  lookUp(name: string): Value | null;
}

const UNCHANGED =
  /^(trim(_?(start|end|left|right|space|indent))?|[lr]?strip(_?(indent|heredoc))?|squish|chomp|dedent|cleandoc|freeze|dup|clone|intern|to_?string|to_owned|to_s|as_(str|ref)|into|str|string|from|rebind|in|named|indoc|encode|AssertSqlSafe)!?$/i;
const BUILDER = /^(String(Builder|Buffer)|QueryBuilder)$/;
const FORMAT = /^(sprintf|format|formatted|formatdoc|formatcp|format_map)!?$/i;
const APPEND = /^(append(Line|Format)?|WriteString|push(_str|_bind)?|add|concat|Fprintf|write!)$/i;
const MARKS = {
  percent: /%%|%(?:[[(<{](\w+)[\])>}]|(\d+)\$)?[-+#0]*\d*(?:\.\d+)?[a-zA-Z]/g,
  braces: /\{\{|\}\}|\{(\w*)(?:[!:.[][^{}]*)?\}/g,
};

function known({ value, code }: Operand, span: Span): Value {
  return value ?? hole(code, span);
}

/** Puts a value in the place of each match in each text. */
function substitute(
  value: Value,
  pattern: RegExp,
  span: Span,
  place: () => (match: RegExpExecArray, marker: Part[]) => Value,
): Value {
  return mapTexts(value, span, (parts) => {
    const [pieces, valueAt] = [[] as Value[], place()];
    let at = 0;
    for (const match of textOf(parts).matchAll(pattern)) {
      pieces.push(valueOf(sliceParts(parts, at, match.index), span));
      at = match.index + match[0].length;
      pieces.push(valueAt(match, sliceParts(parts, match.index, at)));
    }
    return concat([...pieces, valueOf(sliceParts(parts, at), span)], span);
  });
}

function format(template: Value, args: Operand[], { name, language, span, lookUp }: KnownCall): Value {
  const style = /printf/i.test(name) ? 'percent' : language.formatMarks;
  const positional = args.filter((arg) => arg.name === undefined);
  return substitute(template, MARKS[style], span, () => {
    let next = 0;
    return ({ 0: written, 1: label, 2: number }, marker) => {
      if (/^(%%|\{\{|\}\})$/.test(written)) return valueOf(sliceParts(marker, 1), span);
      const place = { start: marker[0]?.start ?? span.start, end: marker.at(-1)?.end ?? span.end };
      if (written === '%n') return valueOf([textPart('\n', place.start, place.end)], span);
      const key = label || number;
      const isNamed = key !== undefined && !/^\d/.test(key);
      if (key && !isNamed) next = Number(key) - (style === 'percent' ? 1 : 0);
      const arg = isNamed ? args.find((one) => one.name?.replace(/\W/g, '') === key) : positional[next++];
      const value = arg ? arg.value : isNamed && name.endsWith('!') ? lookUp(key) : null;
      // These verbs quote what they are given.
      return value && !/[qILr]\}?$/.test(style === 'percent' ? written : written.replace(/^\{\w*/, ''))
        ? value
        : hole(arg?.code ?? written, place);
    };
  });
}

export function joined(list: Value, separator: Value, span: Span): Value {
  return mapTexts(list, span, (parts) =>
    concat(
      itemsOf(parts).flatMap((item, i) => [...(i > 0 ? [separator] : []), valueOf(item, span)]),
      span,
    ),
  );
}

function join({ receiver, args, span }: KnownCall): Value | null {
  const operands = receiver?.value ? [receiver, ...args] : args;
  const list = operands.find(({ value }) => value?.type === 'list')?.value;
  const separator = operands.find(({ value }) => value && value.type !== 'list')?.value ?? valueOf([], span);
  const items =
    list ??
    (args.length > 2 &&
      listOf(
        args.slice(1).map((arg) => known(arg, span)),
        span,
      ));
  return items ? joined(items, separator, span) : null;
}

function replace(subject: Value, [from, to]: Operand[], span: Span): Value {
  const target = constantOf(from?.value);
  if (!target || !to) return concat([subject, hole(`replace(${from?.code ?? ''})`, span)], span);
  const pattern = new RegExp(target.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'g');
  return substitute(subject, pattern, span, () => () => known(to, span));
}

/** What a call adds to the string, builder or list that it is made on. Null when it is no such call. */
export function appendedBy(call: KnownCall, target: Value, args: Operand[]): Value | null {
  const { name, span } = call;
  const [first, ...rest] = args;
  if (!APPEND.test(name) || !first) return null;
  if (name === 'push_bind') return valueOf([{ kind: 'param', text: PARAM, code: first.code, ...span }], span);
  if (/format|printf|!/i.test(name)) return format(known(first, span), rest, call);
  const values = args.map((arg) => known(arg, span));
  if (target.type === 'list' && name !== 'WriteString') return listOf(values, span);
  return concat(
    /line/i.test(name) ? [...values, valueOf([textPart('\n', span.end - 1, span.end)], span)] : values,
    span,
  );
}

/** The result of a call that builds a string. Null for any other call. */
export function builtBy(call: KnownCall): Value | null {
  const { name, receiver, args, span } = call;
  const [subject, ...rest] = receiver?.value ? [receiver, ...args] : args;
  const text = subject?.value;
  if (BUILDER.test(name) || (name === 'new' && /^(String|(\w+::)*QueryBuilder)\b/.test(receiver?.code ?? '')))
    return { ...(text && text.type !== 'number' ? text : valueOf([], span)), type: 'builder' };
  if (/^(join|joinToString|implode)$/i.test(name)) return join(call);
  if (/^(listOf|mutableListOf|asList|vec!)$/.test(name))
    return listOf(
      args.map((arg) => known(arg, span)),
      span,
    );
  if (name === 'concat!')
    return concat(
      args.map((arg) => known(arg, span)),
      span,
    );
  if (!text) return null;
  if (UNCHANGED.test(name) || name === 'SQL') return { ...text, type: text.type === 'tagged' ? 'tagged' : undefined };
  // psycopg quotes the name, which changes nothing for a plain one.
  if (name === 'Identifier' && rest.length === 0 && /^[a-z_][a-z_\d]*$/.test(constantOf(text) ?? '')) return text;
  if (FORMAT.test(name)) return format(text, rest, call);
  if (name === 'trimMargin') return substitute(text, /(?<=^[ \t]*)\|/gm, text.span, () => () => valueOf([], span));
  if (/^(replace(All)?|g?sub)$/i.test(name)) return replace(text, rest, span);
  if (name === 'str_replace') return args[2]?.value ? replace(args[2].value, args, span) : null;
  return null;
}
