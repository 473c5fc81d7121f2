import { columnsIn } from '../../../clone-provisioning/data/generate/mentions.js';
import type { Clone } from '../../../clone-provisioning/engine.js';
import type { Catalog, Table } from '../../../sql/catalog.js';
import { isPlannable } from '../../../sql/classify.js';
import { tryParse, type Node } from '../../../sql/parse.js';
import { quoteName } from '../../../sql/quote.js';
import { throughViews } from '../../../sql/tables.js';
import { plainLexemes } from '../../../sql/tokens.js';
import { as, findAll, lastName, literalText } from '../../../sql/walk.js';
import { callsIn } from '../../../sql/determinism.js';
import { bodiesOf, isStored, tablesNamedIn, tablesReached, triggerBodies } from '../../../sql/reach.js';
import { tokensOf } from '../../../sql/words.js';
import type { Field, Formula, Goal, Hint, Model, TableModel, Value, ValueType } from '../model/model.js';
import { Random } from '../model/random.js';
import { findBoundaries } from './boundaries.js';
import { all, maybe } from './conditions.js';
import { joinFactorsIn } from './join-size.js';
import { queriesBehind } from './ddl-aims.js';
import { Expander, rowOutputs, storedRow, type GoalInProgress } from './expand.js';
import { chooseValues, readSeededRows, workOutConstants, workOutGrids } from './fill-values.js';
import { Grids } from './grids.js';
import { checksOf, indexPredicates, SchemaModel } from './schema-model.js';
import { joinTerms, leafTerm, markOf } from './term.js';

/** What a search is aimed at. */
export interface Aim {
  /** `slots` gives each of a statement's parameters its place in `paramTypes`. */
  statements: { sql: string; slots?: number[] }[];
  paramTypes?: string[];
  fixedParams?: Value[] | null;
  /** Tables that matter though no statement names them, such as those that a delete cascades to. */
  tables?: Table[];
  protectedColumns?: string[];
}

interface Parsed {
  sql: string;
  tree: Node | null;
  slots?: number[];
}

/** How many times a statement with a UNION is followed, each time down other arms. */
const EXPANSIONS = 5;
const CHANGED_WEIGHT = 6;

function paramType(name: string, catalog: Catalog): ValueType {
  const isArray = name.startsWith('_') || name.endsWith('[]');
  const baseType = name.replace(/^_|\[\]$/, '');
  const columns = catalog.tables.flatMap((table) => table.columns);
  const like = columns.find((column) => column.baseType === baseType || column.type.split('.').at(-1) === baseType);
  const own = like?.enumValues ? like.type.replace('[]', '') : quoteName(like?.baseType ?? baseType);
  const limits = { maxLength: null, precision: null, scale: null, domainChecks: [] };
  const type = `${own.replaceAll(/^"(numeric|varchar|timestamp|time|interval)"$/g, '$1')}${isArray ? '[]' : ''}`;
  return { type, baseType: like?.baseType ?? baseType, isArray, enumValues: like?.enumValues ?? null, ...limits };
}

/** Whether a statement reads columns that it doesn't name: by a star, a whole row, a NATURAL join or a bare INSERT. */
function readsEveryColumn(tree: Node | null): boolean {
  if (!tree) return true;
  const ignored = findAll(tree, 'SubLink').filter(({ subLinkType }) => subLinkType === 'EXISTS_SUBLINK');
  const unread = new Set(
    ignored.flatMap(({ subselect }) => findAll(as(subselect, 'SelectStmt')?.targetList, 'ColumnRef')),
  );
  const rows = findAll(tree, 'RangeVar').map(({ alias, relname }) => alias?.aliasname ?? relname);
  const isWhole = ({ fields = [] }: { fields?: Node[] }): boolean =>
    lastName(fields) === '*' || (fields.length === 1 && rows.includes(lastName(fields)));
  return (
    findAll(tree, 'ColumnRef').some((ref) => !unread.has(ref) && isWhole(ref)) ||
    findAll(tree, 'JoinExpr').some(({ isNatural }) => isNatural) ||
    findAll(tree, 'RangeVar').some(({ alias }) => alias?.colnames) ||
    findAll(tree, 'InsertStmt').some(({ cols }) => !cols)
  );
}

/** The literals of text that we can't follow, such as a trigger's body, each as a hint of its own. */
function looseHints(text: string): Hint[] {
  const strings = plainLexemes(text).filter((word) => word.startsWith("'") && word.length < 40);
  const literals = [...strings.map((word) => word.slice(1, -1)), ...(text.match(/\b\d+(\.\d+)?\b/g) ?? [])];
  return [...new Set(literals)].slice(0, 30).map((literal) => ({ ...joinTerms([]).hint, literals: [literal] }));
}

function targetsIn(formula: Formula): Formula[] {
  if ('parts' in formula) return formula.parts.flatMap(targetsIn);
  return 'part' in formula ? targetsIn(formula.part) : [formula];
}

function identityOf(target: Formula, { instances }: Goal): string {
  if (target.kind === 'row') return instances[target.instance]?.table.key ?? '';
  if (target.kind === 'equal') return [target.left.field.id, target.right.field.id].sort().join('=');
  return target.kind === 'test' ? `${target.grid.fields.map(({ id }) => id).join()} ${target.at}` : '';
}

/** Lists what may be made to fail in each goal, giving most weight to what only one of the statements has. */
function chooseTargets(goalsBySide: Goal[][]): void {
  const known = goalsBySide.map(
    (goals) => new Set(goals.flatMap((goal) => targetsIn(goal.formula).map((one) => identityOf(one, goal)))),
  );
  for (const goal of goalsBySide.flat())
    goal.targets = targetsIn(goal.formula).flatMap((target) => {
      const isChanged = known.some((side) => !side.has(identityOf(target, goal)));
      return new Array<Formula>(isChanged ? CHANGED_WEIGHT : 1).fill(target);
    });
}

class ModelBuilder {
  private readonly grids = new Grids();
  private readonly schema: SchemaModel;
  private readonly statements: Parsed[];
  private readonly bodies: string[];
  private readonly reached: Table[];
  private readonly params: Field[];

  constructor(
    private readonly catalog: Catalog,
    private readonly aim: Aim,
  ) {
    this.statements = aim.statements.map((statement) => ({ ...statement, tree: tryParse(statement.sql) }));
    this.bodies = this.statements.flatMap(({ tree }) => (tree ? bodiesOf(callsIn(tree, catalog), catalog) : []));
    const reached = this.statements.flatMap(({ sql, tree }) => {
      const direct = tree ? tablesReached(tree, catalog) : [];
      if (direct.length || (tree && isPlannable(tree))) return direct;
      const named = tablesNamedIn([blockText(sql)], catalog).map(({ key }) => key);
      return throughViews(named, catalog);
    });
    this.reached = [...new Set([...reached, ...(aim.tables ?? [])])];
    const views = this.reached.flatMap(({ definition }) => definition ?? []);
    const words = new Set(tokensOf([...this.statements.map(({ sql }) => blockText(sql)), ...views, ...this.bodies]));
    const readsAll = this.statements.some(({ tree }) => readsEveryColumn(tree));
    const cascades = (table: Table, column: string): boolean =>
      aim.tables?.includes(table) === true && table.foreignKeys.some(({ columns }) => columns.includes(column));
    this.schema = new SchemaModel(
      catalog,
      (table, column) => readsAll || words.has(column) || cascades(table, column),
      aim.protectedColumns ?? [],
    );
    this.params = (aim.paramTypes ?? []).map((type, i) =>
      this.schema.newField(`$${i + 1}`, paramType(type, catalog), i, null),
    );
  }

  private start(seed = 0): GoalInProgress {
    const { catalog, schema, grids } = this;
    return { catalog, schema, grids, random: new Random(seed), instances: [], hasChoice: false };
  }

  private goalsOf({ sql, tree, slots = [] }: Parsed): Goal[] {
    if (!tree) return [];
    if (!isPlannable(tree))
      return queriesBehind(sql, tree).flatMap((query) => this.goalsOf({ sql: query, tree: tryParse(query) }));
    const goals: Goal[] = [];
    for (let hasChoice = true; hasChoice && goals.length < EXPANSIONS;) {
      const goal = this.start(goals.length);
      const params = slots.map((slot) => this.params[slot]);
      const { formula } = new Expander(sql, tree, goal, params).expand();
      goals.push({ instances: goal.instances, formula, targets: [] });
      hasChoice = goal.hasChoice;
    }
    return goals;
  }

  /** A row or none in each table, for whatever the other goals could not follow. */
  private looseGoal(): Goal {
    const goal = this.start();
    const rows = this.reached.filter(isStored).map((table) => maybe(storedRow(table, goal).formula));
    return { instances: goal.instances, formula: all(rows), targets: [] };
  }

  private suggestLoosely(text: string, tables: TableModel[]): void {
    const [words, hints] = [new Set(tokensOf([text])), looseHints(text)];
    const pools = tables.flatMap(({ fields }) => fields.filter(({ name }) => words.has(name)).map(({ pool }) => pool));
    for (const pool of new Set(pools)) pool.hints.push(...hints);
  }

  /** Makes formulas of the CHECKs over several columns, and gives those over one, which only sift its values. */
  private readChecks(): Map<Field, string[]> {
    const single = new Map<Field, string[]>();
    const goal = this.start();
    const sift = (field: Field, name: string, expression: string): void => {
      const leaf = { instance: 0, field };
      const reading = Expander.overRow(expression, [{ name, term: leafTerm(leaf) }], goal);
      const term = reading?.conditions.term(reading.node, []);
      if (term) this.grids.suggest(term);
      if (term?.sql) single.set(field, [...(single.get(field) ?? []), term.sql.replaceAll(markOf(leaf), 'v0')]);
    };
    for (const model of this.schema.tables) {
      for (const field of model.fields)
        for (const check of field.type.isArray && field.type.type.endsWith('[]') ? [] : field.type.domainChecks)
          sift(field, 'value', check);
      for (const predicate of indexPredicates(model.table)) {
        const reading = Expander.overRow(predicate, rowOutputs(model, 0, goal), goal);
        reading?.conditions.condition(reading.node);
      }
      for (const check of checksOf(model.table, this.catalog)) {
        const [name = '', ...more] = columnsIn(check);
        const field = more.length ? undefined : model.fields.find((one) => one.name === name);
        const reading = field ? null : Expander.overRow(check, rowOutputs(model, 0, goal), goal);
        if (field) sift(field, name, check);
        if (reading) model.checks.push(reading.conditions.condition(reading.node));
      }
    }
    return single;
  }

  /** A LIMIT that both statements end with cuts both alike, so nothing needs that many rows. */
  private sizes(): number[] {
    const limits = this.statements
      .map(({ tree }) => as(tree, 'SelectStmt'))
      .map((select) => (select?.limitOffset ? NaN : Number(literalText(select?.limitCount))));
    const shared = limits.length === 2 && limits[0] === limits[1] ? limits[0] : NaN;
    const mentions = this.statements
      .flatMap(({ tree }) => findAll(tree, 'A_Const'))
      .filter(({ ival }) => ival?.ival === shared);
    return [...this.grids.sizes].filter((size) => size !== shared || mentions.length > 2 || size <= 20);
  }

  async build(clone: Clone): Promise<Model> {
    const { schema, grids, catalog } = this;
    const sides = this.statements.map((statement) => this.goalsOf(statement));
    chooseTargets(sides);
    const inBodies = this.bodies.flatMap((sql) => this.goalsOf({ sql, tree: tryParse(sql) }));
    const goals = [...sides.flat(), ...inBodies, this.looseGoal()];
    const unread = this.statements.filter(({ tree }) => !tree || !isPlannable(tree)).map(({ sql }) => blockText(sql));
    for (const text of [...unread, ...this.bodies]) this.suggestLoosely(text, schema.tables);
    for (const model of schema.tables)
      for (const body of triggerBodies(model.table, catalog)) this.suggestLoosely(body, [model]);
    const checks = this.readChecks();
    const fixed = (this.aim.fixedParams ?? []).map((value, i) => ({ value, field: this.params[i] as Field }));
    for (const { value, field } of fixed) field.pool.hints.push({ ...joinTerms([]).hint, literals: [value ?? ''] });
    await workOutConstants(clone, [...grids.hints.values()]);
    await findBoundaries(clone, grids.all);
    await readSeededRows(clone, schema.tables);
    const referenced = schema.tables.flatMap(({ links }) =>
      links.flatMap(({ fields, parentFields, tenants }) => [...fields, ...parentFields, ...tenants.flat()]),
    );
    const tested = grids.all.flatMap(({ fields }) => fields);
    const filled = schema.fields.filter(
      (field) => field.used || field.required || referenced.includes(field) || tested.includes(field),
    );
    await chooseValues(clone, filled, schema.tables, checks);
    for (const { value, field } of fixed)
      Object.assign(field, { values: value === null ? [] : [value], nullable: value === null });
    await workOutGrids(clone, grids.all, checks);
    grids.noteSumSizes();
    const isRecursive = tokensOf(this.statements.map(({ sql }) => sql)).includes('recursive');
    // Any small number in a recursive query may be a depth.
    if (isRecursive)
      grids.noteSizes(
        [4, ...findAll(this.statements, 'A_Const').map(({ ival }) => ival?.ival ?? 0)].filter((n) => n <= 40),
      );
    const hidden = [...this.reached.flatMap(({ definition }) => definition ?? []), ...this.bodies];
    return {
      tables: schema.tables,
      params: this.params,
      fixedParams: this.aim.fixedParams ?? [],
      goals,
      sizes: this.sizes(),
      shares: [...grids.shares],
      products: this.statements.flatMap(({ tree }) => (tree ? joinFactorsIn(tree, catalog) : [])),
      afterLoad: this.reached
        .toReversed()
        .flatMap(({ kind, sqlName }) => (kind === 'materialized' ? [`REFRESH MATERIALIZED VIEW ${sqlName}`] : [])),
      circles: tokensOf(hidden).includes('recursive') ? 0 : isRecursive ? 0.05 : 1,
    };
  }
}

/** The text of a statement with a DO block's quotes opened, so that the names in it can be seen. */
function blockText(sql: string): string {
  return /^\s*do\b/i.test(sql) ? sql.replace(/\$\w*\$/g, ' ') : sql;
}

/** Works out which rows and values could matter to the statements. It needs an open transaction. */
export function buildModel(clone: Clone, catalog: Catalog, aim: Aim): Promise<Model> {
  return new ModelBuilder(catalog, aim).build(clone);
}
