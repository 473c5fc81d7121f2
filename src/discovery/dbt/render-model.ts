import { messageOf } from '../../schemas/user-error.js';
import { shortHash } from '../../sql/fingerprint.js';
import { plainLexemes } from '../../sql/tokens.js';
import { BUILT_IN_MACROS } from './built-in-macros.js';
import type { Project } from './read-project.js';
import { Sandbox, type HostFunction, type Keywords } from './sandbox.js';

/** A model as a plain SELECT, in which each `ref` and `source` is a `marker`. */
export interface Model {
  name: string;
  file: string;
  text: string;
  sql: string;
  /** The models and seeds that it reads by name, and its sources as `source.table`. */
  reads: string[];
  /** Why it could not be rendered. */
  unrendered: string | null;
  /** Stays the same through changes of layout and comments. */
  hash: string;
  /** The words that an incremental run adds or drops. */
  incremental: string;
}

const MAX_RANGE = 10_000;

export function marker(name: string): string {
  return `"querydoc ref"."${name.replaceAll('"', '""')}"`;
}

const range: HostFunction = (args) => {
  const [from = 0, to = 0, step = 1] = (args.length === 1 ? [0, ...args] : args).map(Number);
  const length = Math.max(0, Math.ceil((to - from) / step));
  if (!(length <= MAX_RANGE)) throw new Error(`it loops over more than ${MAX_RANGE} numbers`);
  return Array.from({ length }, (_, i) => from + i * step);
};

/** Looks in `values` only: a template never sees the environment of this process. */
function lookUpIn(values: Keywords, kind: string): HostFunction {
  return ([name, fallback], keywords) => {
    const value = [
      Object.hasOwn(values, String(name)) ? values[String(name)] : undefined,
      fallback,
      keywords.default,
    ].find((one) => one !== undefined);
    if (typeof value === 'string' && value.includes('{{'))
      throw new Error(`${kind}('${String(name)}') is itself a template`);
    if (value !== undefined) return value;
    throw new Error(`${kind}('${String(name)}') has no value; give one under \`variables\` in the querydoc config`);
  };
}

function macroText({ macros, name: own }: Project, name: string): string | undefined {
  return macros.get(name.startsWith(`${own}.`) ? name.slice(own.length + 1) : name);
}

function render(
  project: Project,
  name: string,
  variables: Keywords,
  reads: Set<string>,
  isIncremental: boolean,
): { sql: string; config: Keywords } {
  const config: Keywords = {};
  const read = (key: string): string => (reads.add(key), marker(key));
  const functions: Record<string, HostFunction> = {
    ref: (args, keywords) => {
      if ((args.length > 1 && args[0] !== project.name) || Object.keys(keywords).length > 0)
        throw new Error('it refers to another package, or to a version of a model');
      return read(String(args.at(-1)));
    },
    source: ([source, table], keywords) =>
      read(`${String(source ?? keywords.source_name)}.${String(table ?? keywords.table_name)}`),
    var: lookUpIn({ ...project.variables, ...variables }, 'var'),
    env_var: lookUpIn(variables, 'env_var'),
    config: ([settings], keywords) => (Object.assign(config, settings, keywords), ''),
    is_incremental: () => isIncremental,
    log: () => '',
    print: () => '',
    range,
    'adapter.quote': ([column]) => `"${String(column)}"`,
    'adapter.dispatch': ([macro]) => {
      const found = [`duckdb__${String(macro)}`, `default__${String(macro)}`].find((one) => project.macros.has(one));
      if (found) return found;
      throw new Error(`the macro ${String(macro)} has no form for DuckDB`);
    },
  };
  const constants = { true: true, True: true, false: false, False: false, none: null, None: null, execute: true };
  const target = { name: 'dev', type: 'duckdb', schema: 'main', database: 'main' };
  const facts = { target, this: `"${name}"`, project_name: project.name, invocation_id: 'querydoc' };
  const names = new Map<string, unknown>([
    ...BUILT_IN_MACROS,
    ...Object.entries({ ...functions, ...constants, ...facts }),
  ]);
  const sql = new Sandbox(names, (macro) => macroText(project, macro)).render(project.models.get(name)?.text ?? '');
  return { sql: sql.trimEnd().replace(/;$/, ''), config };
}

/** A template with the macros that it names, and those that they name. */
function withMacros(project: Project, text: string): string[] {
  const texts = new Set([text]);
  for (const one of texts)
    for (const [word] of one.matchAll(/\w+/g))
      for (const prefix of ['', 'default__', 'duckdb__']) texts.add(project.macros.get(prefix + word) ?? text);
  return [...texts];
}

function wordsApart(full: string, incremental: string): string {
  const counts = new Map<string, number>();
  for (const word of plainLexemes(incremental)) counts.set(word, (counts.get(word) ?? 0) + 1);
  for (const word of plainLexemes(full)) counts.set(word, (counts.get(word) ?? 0) - 1);
  return [...counts]
    .filter(([, count]) => count !== 0)
    .sort()
    .join();
}

function renderModel(project: Project, name: string, variables: Keywords): Model | null {
  const { file = '', text = '' } = project.models.get(name) ?? {};
  const [reads, texts] = [new Set<string>(), withMacros(project, text)];
  const model: Model = { name, file, text, sql: '', reads: [], unrendered: null, hash: '', incremental: '' };
  try {
    const { sql, config } = render(project, name, variables, reads, false);
    if (config.enabled === false) return null;
    Object.assign(model, { sql, hash: shortHash(plainLexemes(sql).join(' ')) });
  } catch (error) {
    const usedVariables = Object.entries(project.variables).filter(([key]) => texts.some((one) => one.includes(key)));
    Object.assign(model, { unrendered: messageOf(error), hash: shortHash(...texts, JSON.stringify(usedVariables)) });
    // Its place among the models is still worth knowing.
    for (const [, read = ''] of text.matchAll(/\bref\(\s*['"](\w+)['"]\s*\)/g)) reads.add(read);
  }
  if (!model.unrendered && texts.some((one) => one.includes('is_incremental'))) {
    try {
      model.incremental = wordsApart(model.sql, render(project, name, variables, new Set(), true).sql);
    } catch {
      model.incremental = shortHash(...texts);
    }
  }
  return { ...model, reads: [...reads] };
}

/** The project's enabled models, by name. */
export function renderModels(project: Project, variables: Keywords = {}): Map<string, Model> {
  const models = [...project.models.keys()].flatMap((name) => renderModel(project, name, variables) ?? []);
  return new Map(models.map((model) => [model.name, model]));
}
