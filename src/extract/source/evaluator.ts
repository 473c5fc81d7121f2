import type { Node } from 'web-tree-sitter';
import type { Span } from '../../sql/text-edits.js';
import { asWritten, PARAM, textPart } from '../text/parts.js';
import { decode } from './escapes.js';
import type { Call, Language, Shape } from './language.js';
import { Scope } from './scope.js';
import { childrenOf, COMMON_SHAPES, field, lastWord } from './shapes.js';
import { appendedBy, builtBy, type KnownCall, type Operand } from './string-calls.js';
import type { Uses } from './uses.js';
import { concat, either, hole, listOf, valueOf, type Value } from './values.js';

type ShapeOf<Is extends Shape['is']> = Shape & { is: Is };

/** Tags that only tidy or mark a template. Any other binds its interpolations as parameters. */
const PLAIN_TAGS = /^(String\.raw|dedent|outdent|stripIndents?|oneLine)$/;
/** An interpolated call that yields SQL rather than a value. */
const FRAGMENT_CALL =
  /^(?:sql|tx|db|Prisma)(?:\.(?!json|array|val|typed|binary|date|timestamp|uuid)\w+)*\s*[(`]|`|\b(raw|join|ident\w*)\(|sql$|fragment|clause/i;
const MAX_DEPTH = 400;

function spanOf(node: Node): Span {
  return { start: node.startIndex, end: node.endIndex };
}

/** Walks a file in order, follows how its strings are built, and tells `uses` where each one goes. */
export class Evaluator {
  private scope = new Scope();
  /** The first pass over a file or class only learns its constants, which may be defined below their use. */
  private isLearning = false;
  private hasLeft = false;
  private depth = 0;
  private conditions: string[] = [];

  constructor(
    private readonly source: string,
    private readonly language: Language,
    private readonly uses: Uses,
  ) {}

  run(root: Node): void {
    if (!this.isLearning) {
      this.isLearning = true;
      this.children(root);
      this.isLearning = false;
    }
    this.children(root);
  }

  private shapeOf(node: Node): Shape | null {
    const { type } = node;
    const table = Object.hasOwn(this.language.shapes, type) ? this.language.shapes : COMMON_SHAPES;
    return Object.hasOwn(table, type) ? (table[type]?.(node) ?? null) : null;
  }

  private evaluate(node: Node | null): Value | null {
    if (!node) return null;
    if (this.depth > MAX_DEPTH) throw new RangeError(`The code is nested more than ${MAX_DEPTH} deep.`);
    this.depth++;
    const value = this.evaluateShape(node, this.shapeOf(node));
    this.depth--;
    return value;
  }

  private evaluateShape(node: Node, shape: Shape | null): Value | null {
    const span = spanOf(node);
    switch (shape?.is) {
      case 'literal':
        return this.literal(shape, node);
      case 'number':
        return /^\d+$/.test(node.text) ? { ...valueOf([textPart(node.text, span.start)], span), type: 'number' } : null;
      case 'name':
        return this.scope.lookUp(shape.name);
      case 'wrapper':
        return this.evaluate(shape.inner);
      case 'concat':
      case 'list':
        return this.sequence(shape, span);
      case 'assign':
        return this.assign(shape, node);
      case 'entry':
        return this.use(this.owned(this.evaluate(shape.value), shape.key), node, shape.key);
      case 'call':
        return this.call(shape, node);
      case 'branch':
        return this.branch(shape);
      case 'block':
        return this.block(node);
      case 'loop':
        return this.repeated(node, new Scope(this.scope), field(node, 'left', 'name', 'pattern'));
      case 'function':
        return this.function(node, shape.name);
      case 'class':
        return this.class(node, shape.name);
      case 'exit':
        this.children(node, /throw|raise/.test(node.type) ? 'throw' : '');
        this.hasLeft = true;
        return null;
      case 'ignored':
        return null;
      default:
        return this.children(node);
    }
  }

  /** Visits the children of a node that builds no string, and takes each string among them as used. */
  private children(node: Node, by = ''): null {
    // A string that stands alone is documentation, and one that is compared is no query.
    const isIdle = /^(expression_statement|binary\w*|comparison_operator)$/.test(node.type);
    for (const child of childrenOf(node)) {
      const value = this.evaluate(child);
      if (!isIdle || value?.type === 'tagged') this.use(value, child, node.type === 'await_expression' ? 'await' : by);
    }
    return null;
  }

  private use(value: Value | null, node: Node, by: string, receiver = ''): null {
    if (value && !this.isLearning)
      this.uses.add({
        value,
        by,
        node,
        functionName: this.scope.functionName,
        context: [receiver, ...this.conditions],
      });
    return null;
  }

  private owned(value: Value | null, name: string): Value | null {
    if (!value) return null;
    return { ...value, variable: name, owner: value.owner ?? (this.scope.functionName || name) };
  }

  private literal({ literal, tag }: ShapeOf<'literal'>, node: Node): Value {
    const span = { start: Math.min(node.startIndex, literal.start), end: Math.max(node.endIndex, literal.end) };
    const binds = tag !== undefined && !PLAIN_TAGS.test(tag.text);
    const text = (start: number, end: number): Value =>
      valueOf(decode(this.source, { start, end }, literal, this.language), span);
    const pieces = literal.interpolations.flatMap(({ start, end, value: inner }, i) => {
      const [value, code] =
        typeof inner === 'string' ? [this.scope.lookUp(inner), inner] : [this.evaluate(inner), inner.text];
      const isParam = binds && value?.type !== 'tagged' && !FRAGMENT_CALL.test(code);
      const param = { kind: 'param' as const, text: PARAM, code, start, end, literal };
      const isSpliced = value && value.type !== 'list' && (!binds || value.type === 'tagged');
      const piece = isParam ? valueOf([param], span) : isSpliced ? value : hole(code, { start, end });
      return [text(literal.interpolations[i - 1]?.end ?? literal.start, start), piece];
    });
    const value = concat([...pieces, text(literal.interpolations.at(-1)?.end ?? literal.start, literal.end)], span);
    return binds ? { ...value, type: 'tagged', tag: tag.text } : value;
  }

  private sequence({ is, items }: ShapeOf<'concat' | 'list'>, span: Span): Value | null {
    const values = items.map((item) => this.evaluate(item));
    const all = items.map((item, i) => values[i] ?? hole(item.text, spanOf(item)));
    const hasText = values.some((value) => value && value.type !== 'number');
    if (is === 'list') return hasText || items.length === 0 ? listOf(all, span) : null;
    return hasText ? { ...concat(all, span), type: values[0]?.type === 'list' ? 'list' : undefined } : null;
  }

  private assign({ targets, values, appends, declares }: ShapeOf<'assign'>, node: Node): null {
    const results = values.map((value, i) => this.evaluateAs(value, targets[i]?.text ?? ''));
    for (const [i, target] of targets.entries()) {
      const shape = this.shapeOf(target);
      const isEmpty = values.length === 0 && this.language.startsEmpty;
      const value = isEmpty
        ? { ...valueOf([], spanOf(node)), type: /\[\]|Buil|Buff/.test(node.text) ? ('list' as const) : undefined }
        : (results[i] ?? null);
      const name = shape?.is === 'name' ? shape.name : /^\w+$/.test(target.text) ? target.text : null;
      if (name === null) {
        // `list[] = x` and `list[i] = x` change a list; any other target is a pattern or a member.
        this.forget(target, declares);
        this.use(value, node, lastWord(target.text));
      } else if (appends) {
        const old = this.scope.lookUp(name);
        const added = value ?? hole(values[i]?.text ?? '', spanOf(node));
        if (old || value)
          this.append(
            name,
            old ?? hole(name, spanOf(node)),
            old?.type === 'list' && added.type !== 'list' ? listOf([added], added.span) : added,
            node,
          );
      } else {
        if (declares) this.scope.declared.add(name);
        // A local number is often a counter.
        const isCounter =
          value?.type === 'number' &&
          (this.scope.functionName !== null || /^(let|var)\b/.test(node.parent?.text ?? ''));
        if (values.length > 0 || isEmpty || this.scope.get(name) !== undefined)
          this.bind(name, isCounter ? null : value, node);
      }
    }
    return null;
  }

  /** A function that is assigned takes the name of its variable. */
  private evaluateAs(node: Node, name: string): Value | null {
    const shape = this.shapeOf(node);
    if (shape?.is === 'function') return this.function(node, shape.name ?? lastWord(name));
    const old = shape?.is === 'call' && shape.args.some(({ code }) => code === name) ? this.scope.lookUp(name) : null;
    if (shape?.is !== 'call' || !old) return this.evaluate(node);
    // In `query = addFilters(query)`, the text so far is only a beginning.
    return this.call(shape, node, name) ?? concat([old, hole(`${shape.name}()`, spanOf(node))], old.span);
  }

  private bind(name: string, given: Value | null, node: Node): void {
    const value = this.owned(given, lastWord(name));
    this.scope.own.set(name, value);
    if (value && !this.isLearning)
      this.uses.keep({
        value,
        by: lastWord(name),
        node,
        functionName: this.scope.functionName,
        context: [...this.conditions],
      });
  }

  private append(name: string, old: Value, added: Value, node: Node): Value {
    const isNear =
      old.owner === (this.scope.functionName ?? old.owner) && old.texts.some(({ parts }) => parts.length > 0);
    const span = {
      start: isNear ? Math.min(old.span.start, node.startIndex) : node.startIndex,
      end: Math.max(node.endIndex, added.span.end),
    };
    const value = { ...concat([old, added], span), type: old.type };
    if (name) this.bind(name, value, node);
    return value;
  }

  private forget(pattern: Node | null, declares: boolean): void {
    for (const name of pattern?.text.match(/[\w$]+/g) ?? []) {
      if (!this.scope.get(name)) continue;
      this.scope.own.set(name, null);
      if (declares) this.scope.declared.add(name);
    }
  }

  private call({ receiver: object, name, args: written }: Call, node: Node, assignedTo?: string): Value | null {
    const span = spanOf(node);
    const receiver: Operand | null = object && { value: this.evaluate(object), code: object.text };
    const args = written.map(({ node: arg, code, name: key }): Operand => ({
      value: this.evaluate(arg),
      code,
      name: key,
    }));
    const call: KnownCall = {
      name,
      receiver,
      args,
      span,
      language: this.language,
      lookUp: (one) => this.scope.lookUp(one),
    };
    const [target, ...rest] = receiver?.value ? [receiver, ...args] : args;
    const changesTarget = target === receiver || /^(append|Fprintf|write!)$/.test(name);
    const added = target?.value && changesTarget ? appendedBy(call, target.value, rest) : null;
    if (target?.value && added) {
      const variable = name === 'concat' ? '' : (/^(?:&(?:mut)?\s*)?([\w$]+)/.exec(target.code)?.[1] ?? '');
      return this.append(this.scope.get(variable) ? variable : '', target.value, added, node);
    }
    const built = builtBy(call);
    if (built) return built;
    for (const { value, code, name: key } of receiver ? [receiver, ...args] : args) {
      const variable = code.replace(/^&(mut\s*)?/, '');
      const mayChange =
        (value?.type === 'builder' || value?.type === 'list') &&
        this.scope.get(variable) &&
        !/^(len|count|size|length|build\w*|is_?empty)$/i.test(name);
      if (value && mayChange) this.append(variable, value, hole(`${name}()`, span), node);
      else if (code !== assignedTo)
        this.use(key && value ? { ...value, variable: key } : value, node, name, receiver?.code.slice(0, 80));
    }
    return null;
  }

  private within<T>(scope: Scope, visit: () => T): T {
    const outer = this.scope;
    this.scope = scope;
    const result = visit();
    this.scope = outer;
    return result;
  }

  /** Its value is that of its last expression. */
  private block(node: Node): Value | null {
    const inner = new Scope(this.scope);
    const values = this.within(inner, () => childrenOf(node).map((child) => this.evaluate(child)));
    for (const [name, value] of inner.changes()) this.scope.own.set(name, value);
    return values.at(-1) ?? null;
  }

  private branch({ lead, condition, arms, exhaustive }: ShapeOf<'branch'>): Value | null {
    for (const node of lead) this.evaluate(node);
    const hadLeft = this.hasLeft;
    const outcomes = arms.map((arm, i) => {
      const scope = new Scope(this.scope);
      this.hasLeft = false;
      this.conditions.push(
        condition.includes('@')
          ? (arm.text.split(/[:\n]|[-=]>/, 1)[0] ?? '')
          : i === 0 && !condition.includes('!')
            ? condition
            : '',
      );
      const value = this.within(scope, () => this.evaluate(arm));
      this.conditions.pop();
      return this.hasLeft ? null : { scope, value, arm };
    });
    const ways = exhaustive ? outcomes : [...outcomes, { scope: new Scope(this.scope), value: null, arm: null }];
    this.hasLeft = hadLeft || ways.every((way) => !way);
    for (const name of new Set(ways.flatMap((way) => way?.scope.changes().map(([changed]) => changed) ?? []))) {
      const values = ways.map((way) => way?.scope.get(name));
      const merged =
        values.some(Boolean) &&
        either(
          condition,
          values.map((value) => (value === null ? hole(name, spanOf(arms[0] as Node)) : value)),
        );
      this.scope.own.set(name, merged || null);
    }
    if (!outcomes.some((way) => way?.value)) return null;
    return (
      either(
        condition,
        outcomes.map((way) => way?.value ?? (way ? hole(way.arm.text, spanOf(way.arm)) : undefined)),
      ) ?? null
    );
  }

  /** A loop or a callback runs an unknown number of times, so what it does to a variable becomes a hole. */
  private repeated(node: Node, inner: Scope, variables: Node | null): null {
    const hadLeft = this.hasLeft;
    this.within(inner, () => {
      this.forget(variables, true);
      this.children(node);
    });
    this.hasLeft = hadLeft;
    for (const [name, value] of inner.functionName !== null && this.scope.functionName === null
      ? []
      : inner.changes()) {
      const old = this.scope.get(name);
      const [before = [], after = []] = [old?.texts[0]?.parts, value?.texts[0]?.parts];
      const grows = old && value && before.every((part, i) => part === after[i]);
      const added = hole(asWritten(after.slice(before.length)).trim() || name, spanOf(node));
      if (grows) this.bind(name, { ...concat([old, added], value.span), type: old.type }, node);
      else if (old) this.scope.own.set(name, null);
    }
    return null;
  }

  private function(node: Node, name: string | null): null {
    if (this.isLearning || (this.scope.functionName === null && !this.uses.mayMatter(node.text))) return null;
    const parameters =
      field(node, 'parameters', 'parameter') ?? childrenOf(node).find(({ type }) => type.endsWith('parameters'));
    return this.repeated(node, new Scope(this.scope, name ?? this.scope.functionName ?? ''), parameters ?? null);
  }

  private class(node: Node, name: string | null): null {
    const inner = new Scope(this.scope);
    const body = field(node, 'body');
    this.within(inner, () => {
      for (const child of childrenOf(node))
        if (child.id === body?.id || child.type.endsWith('body')) this.run(child);
        else this.evaluate(child);
    });
    for (const [member, value] of inner.own) this.scope.own.set(`${name}.${member}`, value);
    return null;
  }
}
