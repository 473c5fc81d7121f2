import type { Clone } from '../../../clone-provisioning/engine.js';
import { type Catalog, type Table, tableByKey, uniqueKeys } from '../../../sql/catalog.js';
import { isPlannable, writesIn } from '../../../sql/classify.js';
import { type Node, tryParse } from '../../../sql/parse.js';
import { isStored, tablesReached } from '../../../sql/reach.js';
import { type Origin, resolve } from '../../../sql/scope.js';
import { tablesOf } from '../../../sql/tables.js';
import { as, findAll, typeOf, withoutCasts } from '../../../sql/walk.js';
import { type Effects, findEffects, hasEffects } from '../../run/effects.js';
import { type ParamFacts, paramNumbers, paramUses, replaceParams } from '../../run/params.js';
import { type Traits, asksForLocks, traitsOf } from './traits.js';
import { type Role, type Unit, type UnitStatement, roleOf } from './unit.js';

/** A value that a unit is given, and that several of its statements may take. */
export interface Input extends ParamFacts {
  /** The column that it picks rows by, or the one that this refers to. */
  key: string | null;
  /** What the code calls it, here and there. */
  names: string[];
  /** It says which lock is taken. */
  choosesLock: boolean;
}

/** Where a parameter's value comes from: an input, an array of several, or what an earlier statement read, perhaps plus one. */
export type Argument =
  { input: Input } | { list: Input[]; type: string } | { step: Step; column: number; adds: boolean; type: string };

export interface Step {
  /** Its parameters are numbered without gaps. */
  sql: string;
  tree: Node | null;
  role: Role;
  args: Argument[];
  writes: boolean;
  locks: boolean;
  /** The stored columns behind each column of its result. */
  outputs: Origin[][];
}

/** A unit, with what links its statements worked out. */
export interface Program {
  unit: Unit;
  catalog: Catalog;
  traits: Traits;
  steps: Step[];
  inputs: Input[];
  /** The stored tables that it may read, lock or write. */
  tables: Table[];
  effects: Effects;
}

interface Parameter extends ParamFacts {
  key: string | null;
  /** The numeric column that it is stored in as it is, by an UPDATE. */
  overwrites: string | null;
}

const SESSION_LOCKS = ['pg_advisory_lock', 'pg_advisory_lock_shared', 'pg_try_advisory_lock'];
const NUMBERS = ['int2', 'int4', 'int8', 'numeric', 'float4', 'float8'];

const nameOf = ({ table, column }: Origin): string => `${table}.${column}`;

function originOf(name: string, tree: Node, catalog: Catalog): Origin | null {
  const dot = name.lastIndexOf('.');
  if (dot > 0) return { table: name.slice(0, dot), column: name.slice(dot + 1) };
  const table = tablesOf(tree, catalog).find((key) =>
    tableByKey(catalog, key)?.columns.some((one) => one.name === name),
  );
  return table ? { table, column: name } : null;
}

/** A foreign key's column holds the values of its parent's. */
function keyOf(origin: Origin, catalog: Catalog): string {
  const link = tableByKey(catalog, origin.table)?.foreignKeys.find(({ columns }) => columns.includes(origin.column));
  const column = link?.parentColumns[link.columns.indexOf(origin.column)];
  return nameOf(link && column && link.parent !== origin.table ? { table: link.parent, column } : origin);
}

function parametersOf(
  tree: Node,
  types: string[],
  names: (string | null)[],
  numbers: number[],
  catalog: Catalog,
): Parameter[] {
  const allUses = paramUses(tree, catalog);
  const assigned = findAll(as(tree, 'UpdateStmt')?.targetList, 'ResTarget');
  return types.map((type, i) => {
    const uses = allUses.get(i + 1) ?? [];
    const picks = uses.find(({ role }) => role === '=' || (role === 'set' && 'InsertStmt' in tree));
    const origin = picks && originOf(picks.column, tree, catalog);
    const target = assigned.find(({ val }) => as(withoutCasts(val), 'ParamRef')?.number === i + 1)?.name;
    const stored = target && NUMBERS.includes(type) ? originOf(target, tree, catalog) : null;
    const isLink = stored && keyOf(stored, catalog) !== nameOf(stored);
    const key = origin ? keyOf(origin, catalog) : null;
    return {
      number: numbers[i] ?? 0,
      name: names[i] ?? null,
      type,
      uses,
      key,
      overwrites: stored && !isLink ? nameOf(stored) : null,
    };
  });
}

/** The application's code is out of sight, so names and columns have to tell which values are one and the same. */
class Linker {
  readonly steps: Step[] = [];
  readonly inputs: Input[] = [];
  private readonly named = new Map<string, Argument>();
  /** For each input, the kinds of statement that took it, each with the name or number that it had there. */
  private readonly takers = new Map<Input, Map<string, string | number>>();

  constructor(
    private readonly catalog: Catalog,
    private readonly isNew: boolean,
  ) {}

  add(step: Step, parameters: Parameter[]): void {
    for (const parameter of parameters) {
      const arg =
        this.named.get(parameter.name ?? '') ?? this.earlierValue(parameter, step) ?? this.newInput(parameter);
      if (parameter.name) this.named.set(parameter.name, arg);
      if ('input' in arg) this.note(arg.input, parameter, step);
      step.args.push(arg);
    }
    this.steps.push(step);
  }

  /** An array of keys beside single ones holds just those, as when rows are locked together and then written one by one. */
  linkLists(): void {
    const isList = ({ type }: Input): boolean => type.startsWith('_');
    for (const input of this.inputs.filter((one) => isList(one) && one.key)) {
      const list = this.inputs.filter((one) => !isList(one) && one.key === input.key);
      if (list.length === 0) continue;
      for (const step of this.steps)
        step.args = step.args.map((arg) => ('input' in arg && arg.input === input ? { list, type: input.type } : arg));
    }
  }

  private kindOf({ uses }: Parameter, { tree }: Step): string {
    return `${tree && typeOf(tree)} ${uses[0]?.column}`;
  }

  private note(input: Input, parameter: Parameter, step: Step): void {
    input.key ??= parameter.key;
    input.uses = [...input.uses, ...parameter.uses];
    input.choosesLock ||= step.locks && !step.writes;
    if (parameter.name && !input.names.includes(parameter.name)) input.names.push(parameter.name);
    this.takers.get(input)?.set(this.kindOf(parameter, step), parameter.name ?? parameter.number);
  }

  private earlierValue(parameter: Parameter, step: Step): Argument | undefined {
    const { key, overwrites, name, number, type } = parameter;
    // Two writes of one table by keys of different names are meant for two rows.
    const isFree = (input: Input): boolean =>
      [undefined, name ?? number].includes(this.takers.get(input)?.get(this.kindOf(parameter, step))) &&
      !step.args.some((arg) => 'input' in arg && arg.input === input) &&
      input.type.startsWith('_') === type.startsWith('_');
    const alike = this.inputs.filter((input) => key !== null && input.key === key);
    const input = alike.find(isFree);
    if (input) return { input };
    // Where nothing shows that the base kept them together, only arithmetic says that a value comes from the one read.
    const adds = overwrites !== null && (!this.isNew || /[-+]/.test(name ?? ''));
    const holds = (origin: Origin): boolean =>
      adds ? nameOf(origin) === overwrites : keyOf(origin, this.catalog) === key;
    for (const earlier of alike.length > 0 ? [] : this.steps.toReversed()) {
      const column = earlier.outputs.findIndex((origins) => origins.some(holds));
      const isCopied = 'InsertStmt' in (step.tree ?? {}) && !earlier.outputs[column]?.some((one) => this.isKey(one));
      if (column >= 0 && !isCopied) return { step: earlier, column, adds, type };
    }
    return undefined;
  }

  private isKey({ table, column }: Origin): boolean {
    const stored = tableByKey(this.catalog, table);
    return (
      stored !== undefined &&
      [...uniqueKeys(stored), ...stored.foreignKeys.map((key) => key.columns)].flat().includes(column)
    );
  }

  private newInput({ name, type, key }: Parameter): Argument {
    const input = { number: this.inputs.length + 1, name, type, uses: [], key, names: [], choosesLock: false };
    this.inputs.push(input);
    this.takers.set(input, new Map());
    return { input };
  }
}

function hasGaps({ sql }: UnitStatement): boolean {
  return paramNumbers(sql).some((number, i) => number !== i + 1);
}

/** Throws the engine's SqlError for a statement that it does not accept. `isNew` says that the base has no such unit. */
export async function programOf(clone: Clone, catalog: Catalog, unit: Unit, isNew: boolean): Promise<Program> {
  const traits = traitsOf(unit, catalog);
  const linker = new Linker(catalog, isNew);
  const isNumberedAsOne = unit.statements.some(hasGaps);
  const release: UnitStatement[] = SESSION_LOCKS.some((name) => traits.says(name))
    ? [{ sql: 'SELECT pg_advisory_unlock_all()', paramNames: [] }]
    : [];
  for (const statement of [...unit.statements, ...release]) {
    const numbers = paramNumbers(statement.sql);
    const sql = replaceParams(statement.sql, (number) => `$${numbers.indexOf(number) + 1}`);
    const tree = tryParse(sql);
    const role = !unit.statements.includes(statement) ? 'end' : statement.isAside ? 'setting' : roleOf(tree);
    const isQuery = tree !== null && isPlannable(tree);
    const types =
      numbers.length > 0 || (isQuery && unit.kind !== 'migration') ? (await clone.describe(sql)).params : [];
    const names = numbers.map((number) => statement.paramNames[number - 1] ?? (isNumberedAsOne ? `$${number}` : null));
    const outputs = isQuery ? (resolve(tree, catalog).scopes[0]?.outputs ?? []).map(({ origins }) => origins) : [];
    const writes = tree !== null && unit.kind !== 'migration' && hasEffects(tree, catalog);
    const locks = asksForLocks(traitsOf({ statements: [{ sql }] }, catalog));
    linker.add(
      { sql, tree, role, args: [], writes, locks, outputs },
      tree ? parametersOf(tree, types, names, numbers, catalog) : [],
    );
  }
  linker.linkLists();
  const trees = unit.kind === 'migration' ? [] : linker.steps.flatMap(({ tree }) => tree ?? []);
  const effects = await findEffects(clone, catalog, trees);
  const tables = new Set([
    ...trees.flatMap((tree) => tablesReached(tree, catalog)).filter(isStored),
    ...effects.tables,
  ]);
  return { unit, catalog, traits, steps: linker.steps, inputs: linker.inputs, tables: [...tables], effects };
}

export function workOf({ steps }: Program): Step[] {
  return steps.filter(({ role }) => role === 'work');
}

/**
 * Whether the rest of a unit may act on a column that one of its reads gave. It does not when all writes are over,
 * when the table is read again under a lock, or when a write tests the column again.
 */
export function isActedOn(program: Program, step: Step, column: number): boolean {
  const later = workOf(program).slice(workOf(program).indexOf(step) + 1);
  if (step.writes || !program.traits.writes) return true;
  if (!later.some(({ writes }) => writes)) return false;
  const { catalog } = program;
  const tablesIn = ({ tree }: Step): string[] => (tree ? tablesOf(tree, catalog) : []);
  const underLock = later.filter((_, i) => !step.locks && later.slice(0, i + 1).some(({ locks }) => locks));
  if (underLock.some((one) => !one.writes && tablesIn(one).some((key) => tablesIn(step).includes(key)))) return false;
  const isPassedOn = later.some(({ args }) =>
    args.some((arg) => 'step' in arg && arg.step === step && arg.column === column),
  );
  const retested = later
    .flatMap(({ tree }) => (tree ? writesIn(tree) : []))
    .flatMap((write) => {
      const { bindings } = resolve(write, catalog);
      const where = (as(write, 'UpdateStmt') ?? as(write, 'DeleteStmt'))?.whereClause;
      return findAll(where, 'ColumnRef').flatMap((ref) => bindings.get(ref)?.origins.map(nameOf) ?? []);
    });
  return isPassedOn || !step.outputs[column]?.some((origin) => retested.includes(nameOf(origin)));
}
