import type { Node } from 'web-tree-sitter';
import { PARAM, textPart } from '../text/parts.js';
import { spanOf, use, type Context, type ShapeOf } from './context.js';
import { decode, type LiteralPart } from './escapes.js';
import type { Call } from './language.js';
import { appendedBy, builtBy, joined, type KnownCall, type Operand } from './string-calls.js';
import { concat, hole, listOf, valueOf, type Value } from './values.js';
import { append, read } from './variables.js';

/** Tags that only tidy a template. Any other binds its interpolations as parameters. */
const PLAIN_TAGS = /^(String\.raw|dedent|outdent|stripIndents?|oneLine)$/;
/** An interpolation of a tagged template that yields SQL rather than a value. */
const FRAGMENT =
  /^(?:sql|tx|db|Prisma)(?:\.(?!json|array|val|typed|binary|date|timestamp|uuid)\w+)*\s*\(|\b(raw|join|ident\w*)\(|\w`|sql$|fragment|clause/i;
/** Entity Framework binds what an ordinary interpolated string holds. */
const BINDS_INTERPOLATIONS = /^(FromSql|ExecuteSql|SqlQuery)(Interpolated)?(Async)?$/;
const APPENDS_TO_ARGUMENT = /^(append|Fprintf|write!)$/;
const ONLY_READS = /^(len|count|size|length|build\w*|is_?(not_?)?empty|any)\??$/i;

export function evaluateLiteral({ literal, tag }: ShapeOf<'literal'>, node: Node, context: Context): Value {
  // A heredoc's content lies outside its node.
  const span = { start: Math.min(node.startIndex, literal.start), end: Math.max(node.endIndex, literal.end) };
  const binds = tag !== undefined && !PLAIN_TAGS.test(tag.text);
  const pieces: Value[] = [];
  let at = literal.start;
  const addTextUpTo = (end: number): number =>
    pieces.push(valueOf(decode(context.source, { start: at, end }, literal, context.language), span));
  for (const { start, end, value: inner } of literal.interpolations) {
    addTextUpTo(start);
    at = end;
    const code = typeof inner === 'string' ? inner : inner.text;
    const value = typeof inner === 'string' ? read(inner, context) : context.evaluate(inner, context);
    const param: LiteralPart = { kind: 'param', text: PARAM, code, start, end, literal };
    if (value && (binds ? value.type === 'tagged' : value.type !== 'list')) pieces.push(value);
    else pieces.push(binds && !FRAGMENT.test(code) ? valueOf([param], span) : hole(code, { start, end }));
  }
  addTextUpTo(literal.end);
  return { ...concat(pieces, span), ...(binds && { type: 'tagged', tag: tag.text }) };
}

export function evaluateSequence(
  { is, items }: ShapeOf<'concat' | 'list'>,
  node: Node,
  context: Context,
): Value | null {
  const values = items.map((item) => context.evaluate(item, context));
  if (items.length > 0 && !values.some((value) => value && value.type !== 'number')) return null;
  const all = items.map((item, i) => values[i] ?? hole(item.text, spanOf(item)));
  if (is === 'list') return listOf(all, spanOf(node));
  return { ...concat(all, spanOf(node)), type: values[0]?.type === 'list' ? 'list' : undefined };
}

function withBoundHoles(value: Value): Value {
  const bound = (part: LiteralPart): LiteralPart =>
    part.kind === 'hole' ? { ...part, kind: 'param', text: PARAM } : part;
  return { ...value, texts: value.texts.map((text) => ({ ...text, parts: text.parts.map(bound) })) };
}

/** The variable that `sb`, `&sb` or `sb.append(x)` changes. */
function variableIn(code: string, { scope }: Context): string | null {
  const path = /^(?:&(?:mut)?\s*)?([\w$@.]+)/.exec(code)?.[1] ?? '';
  return [path, path.replace(/\.\w*$/, '')].find((name) => scope.get(name)) ?? null;
}

/** Hands the strings of a call that builds none to `uses`. A builder or list may come back with more in it. */
function handOver({ name, receiver, args, span }: KnownCall, node: Node, context: Context): null {
  for (const { value, code, name: key } of receiver ? [receiver, ...args] : args) {
    const isOpen = (value?.type === 'builder' || value?.type === 'list') && !ONLY_READS.test(name);
    const variable = isOpen ? variableIn(code, context) : null;
    if (value && variable) append(variable, value, hole(`${name}()`, span), node, context);
    else use(key && value ? { ...value, variable: key } : value, node, name, context, receiver?.code.slice(0, 80));
  }
  return null;
}

/** `reassigned` is a variable that takes the result, as in `query = addFilters(query)`: its text is only a beginning. */
export function evaluateCall(written: Call, node: Node, context: Context, reassigned?: string): Value | null {
  const { name, listJoiner } = written;
  const operand = (from: Node | null, code: string): Operand => ({ value: context.evaluate(from, context), code });
  const receiver = written.receiver && operand(written.receiver, written.receiver.text);
  const args = written.args.map((arg) => ({ ...operand(arg.node, arg.code), name: arg.name }));
  if (BINDS_INTERPOLATIONS.test(name)) for (const arg of args) arg.value &&= withBoundHoles(arg.value);
  for (const arg of args) {
    if (listJoiner === undefined || arg.value?.type !== 'list') continue;
    const { span } = arg.value;
    arg.value = joined(arg.value, valueOf([textPart(listJoiner, span.start, span.start)], span), span);
  }
  const lookUp = (variable: string): Value | null => read(variable, context);
  const call: KnownCall = { name, receiver, args, span: spanOf(node), language: context.language, lookUp };

  const [target, ...rest] = receiver?.value ? [receiver, ...args] : args;
  if (target?.value && (target === receiver || APPENDS_TO_ARGUMENT.test(name))) {
    const added = appendedBy(call, target.value, rest);
    const variable = name === 'concat' ? null : variableIn(target.code, context);
    if (added) return append(variable, target.value, added, node, context);
  }
  return builtBy(call) ?? handOver({ ...call, args: args.filter(({ code }) => code !== reassigned) }, node, context);
}
