import { Environment, Interpreter, parseJinja, type Scope, type Syntax, type Value } from './jinja.js';

export type Keywords = Record<string, unknown>;
export type HostFunction = (args: unknown[], keywords: Keywords) => unknown;

const MAX_SIZE = 1_000_000;
const MAX_STEPS = 500_000;
const MAX_MS = 3000;

/** What dbt's `return()` throws to leave a macro. */
class Returned {
  constructor(readonly value: Value) {}
}

function toPlain({ value }: Value): unknown {
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, toPlain(item)]));
  return Array.isArray(value) ? value.map(toPlain) : value;
}

/** What is left of `room` after this value; below zero as soon as it does not fit. */
function roomAfter({ value }: Value, room: number): number {
  if (typeof value === 'string') return room - value.length - 1;
  for (const item of value instanceof Map || Array.isArray(value) ? value.values() : [])
    if ((room = roomAfter(item, room)) < 0) break;
  return room - 1;
}

const fromPlain = (value: unknown): Value => new Environment().set('value', value ?? null);

/** Renders one untrusted template, within limits. It can reach only the names and macros that it is given. */
export class Sandbox extends Interpreter {
  private steps = 0;
  private readonly deadline = Date.now() + MAX_MS;

  /** Names may have dots, as `dbt.type_int` does. `macroText` gives a macro's whole definition. */
  constructor(
    private readonly names: Map<string, unknown>,
    private readonly macroText: (name: string) => string | undefined,
  ) {
    super();
  }

  render(text: string): string {
    return String(this.run(parseJinja(text)).value);
  }

  override evaluate(node: Syntax | undefined, environment: Scope): Value {
    if (++this.steps > MAX_STEPS || Date.now() > this.deadline) throw new Error('it takes too long to render');
    const value = (node && this.intercept(node, environment)) ?? super.evaluate(node, environment);
    if (roomAfter(value, MAX_SIZE) < 0) throw new Error('it renders to more than a million characters');
    return value;
  }

  private intercept(node: Syntax, environment: Scope): Value | undefined {
    if (node.type === 'CallExpression') return this.call(node, environment);
    const name = this.outerName(node, environment);
    if (name !== undefined && (this.names.has(name) || this.macroText(name))) return this.lookUp(name);
    if (node.type !== 'MemberExpression') return undefined;
    if (name !== undefined && !this.names.has(name.split('.')[0] ?? ''))
      throw new Error(`it uses ${name}, which is not known here`);
    // A relation is only its name here, so its other fields would render as nothing.
    const member = super.evaluate(node, environment);
    const isOfRelation = node.object?.type === 'CallExpression' || (name !== undefined && !node.computed);
    if (isOfRelation && member.type === 'UndefinedValue')
      throw new Error(`it reads the field ${String(node.property?.value)}, which is not known here`);
    return member;
  }

  /** The dotted name that a node spells, unless the template has set its first part itself. */
  private outerName({ type, value, object, property, computed }: Syntax, environment: Scope): string | undefined {
    if (type === 'Identifier')
      return environment.lookupVariable(String(value)).type === 'UndefinedValue' ? String(value) : undefined;
    const start = type === 'MemberExpression' && object && !computed && this.outerName(object, environment);
    return start ? `${start}.${String(property?.value)}` : undefined;
  }

  private lookUp(name: string): Value {
    const text = this.macroText(name);
    if (text) {
      const scope = new Environment(this.global);
      super.evaluate(parseJinja(text).body?.[0], scope);
      return [...scope.variables.values()].at(-1) as Value;
    }
    const known = this.names.get(name);
    if (typeof known !== 'function') return fromPlain(known);
    // The library hands a host function only the outer layer of its arguments, and no keywords.
    const callWith = (args: Value[]): Value => {
      const keywords = args.find(({ type }) => type === 'KeywordArgumentsValue');
      const result = (known as HostFunction)(
        args.filter((arg) => arg !== keywords).map(toPlain),
        keywords ? (toPlain(keywords) as Keywords) : {},
      );
      return name === 'adapter.dispatch' ? this.lookUp(String(result)) : fromPlain(result);
    };
    return Object.assign(fromPlain(known), { value: callWith });
  }

  private call(node: Syntax, environment: Scope): Value {
    const { callee = node, args = [] } = node;
    const name = this.outerName(callee, environment);
    if (name === 'return') throw new Returned(this.evaluate(args[0], environment));
    if (name && !name.includes('.') && !this.names.has(name) && !this.macroText(name))
      throw new Error(`it calls ${name}, which is not known here`);
    const method = callee.type === 'MemberExpression' && name === undefined ? String(callee.property?.value) : '';
    if (['append', 'extend', 'update', 'join'].includes(method))
      return callMethod(this.evaluate(callee.object, environment), method, this.evaluate(args[0], environment));
    try {
      return super.evaluate(node, environment);
    } catch (error) {
      if (error instanceof Returned) return error.value;
      throw error;
    }
  }
}

/** Python's methods that dbt projects lean on and the library lacks. */
function callMethod({ value: owner }: Value, method: string, argument: Value): Value {
  const { value } = argument;
  if (method === 'join' && typeof owner === 'string' && Array.isArray(value))
    return fromPlain(value.map(toPlain).join(owner));
  if (method === 'append' && Array.isArray(owner)) owner.push(argument);
  else if (method === 'extend' && Array.isArray(owner) && Array.isArray(value)) owner.push(...value);
  else if (method === 'update' && owner instanceof Map && value instanceof Map)
    for (const [key, item] of value) owner.set(key, item);
  else throw new Error(`it calls ${method} on a value that has no such method`);
  return fromPlain(null);
}
