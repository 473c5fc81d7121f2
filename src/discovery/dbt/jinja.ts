import * as library from '@huggingface/jinja';

// The library's own declarations don't resolve as ES modules, so the parts in use are declared here.

export interface Value {
  type: string;
  value: string | number | boolean | null | undefined | Value[] | Map<string, Value> | ((args: Value[]) => Value);
}

export interface Syntax {
  type: string;
  value?: unknown;
  body?: Syntax[];
  callee?: Syntax;
  args?: Syntax[];
  object?: Syntax;
  property?: Syntax;
  computed?: boolean;
}

export interface Scope {
  variables: Map<string, Value>;
  set(name: string, value: unknown): Value;
  lookupVariable(name: string): Value;
}

interface Evaluator {
  global: Scope;
  run(program: Syntax): Value;
  evaluate(node: Syntax | undefined, scope: Scope): Value;
}

export const Environment: new (parent?: Scope) => Scope = library.Environment;
export const Interpreter: new () => Evaluator = library.Interpreter;
const tokenize: (text: string) => { type: string; value: string }[] = library.tokenize;

/** The library has no `do`, which means the same as a `set` whose name is never read. */
export function parseJinja(text: string): Syntax {
  const assignment = tokenize('{% set _ = 0 %}').slice(1, 4);
  const tokens = tokenize(text).flatMap((token, i, all) =>
    token.value === 'do' && all[i - 1]?.type === 'OpenStatement' ? assignment : token,
  );
  return library.parse(tokens);
}
