import type { ColumnRef, CommonTableExpr, JoinExpr, RangeVar, SelectStmt, WithClause } from 'libpg-query';
import { findTable, type Catalog, type Table } from './catalog.js';
import { tryParse, type Node } from './parse.js';
import { as, bodyOf, lastName, names, typeOf, walk, withoutCasts } from './walk.js';

/** A stored column. `table` is its table's key. */
export interface Origin {
  table: string;
  column: string;
}

export interface Output {
  name: string;
  /** The stored columns that it passes on unchanged, through views, CTEs and set operations. */
  origins: Origin[];
}

/** One item of a FROM list, or the target of a write. */
export interface Source {
  alias: string;
  node: Node;
  /** The key of the table or view that it names, known to the catalog or not. */
  key: string | null;
  table: Table | null;
  cte: CommonTableExpr | null;
  /** Null when they can't be known. */
  columns: Output[] | null;
  /** On the side of an outer join that is padded with NULLs. */
  nullable: boolean;
}

/** One SELECT, INSERT, UPDATE, DELETE or MERGE. */
export interface Scope {
  node: Node;
  parent: Scope | null;
  sources: Source[];
  joins: { node: JoinExpr; left: Source[]; right: Source[] }[];
  outputs: Output[] | null;
}

export interface Binding {
  source: Source;
  /** The scope that owns the source. It differs from `usedIn` for a correlated reference. */
  scope: Scope;
  usedIn: Scope;
  /** `*` for a star or a whole-row reference. */
  column: string;
  origins: Origin[];
}

export interface Resolution {
  scopes: Scope[];
  /** A reference that could not be resolved is absent. */
  bindings: Map<ColumnRef, Binding>;
}

type Ctes = Map<string, { node: CommonTableExpr; columns: Output[] | null }>;
type QueryBody = SelectStmt & {
  relation?: RangeVar;
  usingClause?: Node[];
  sourceRelation?: Node;
  selectStmt?: Node;
  returningClause?: { exprs?: Node[] };
};

const QUERY_TYPES = new Set(['SelectStmt', 'InsertStmt', 'UpdateStmt', 'DeleteStmt', 'MergeStmt']);
const NO_CATALOG: Catalog = { searchPath: ['public'], tables: [], functions: {} };
const MAX_VIEW_DEPTH = 8;

export function relationKey(relation: RangeVar, catalog: Catalog = NO_CATALOG): string {
  const { relname = '', schemaname } = relation;
  const written = schemaname && schemaname !== catalog.searchPath[0] ? `${schemaname}.${relname}` : relname;
  return findTable(catalog, relname, schemaname)?.key ?? written;
}

/** The name that PostgreSQL gives a select-list item with no alias, as far as references can use it. */
function defaultName(value: Node | undefined): string {
  const plain = withoutCasts(value);
  return lastName(as(plain, 'ColumnRef')?.fields ?? as(plain, 'FuncCall')?.funcname) || '?column?';
}

function renamed(columns: Output[] | null, aliases: Node[] | undefined): Output[] | null {
  const given = names(aliases);
  if (!columns) return given.length ? given.map((name) => ({ name, origins: [] })) : null;
  return columns.map((column, i) => ({ ...column, name: given[i] ?? column.name }));
}

class Resolver implements Resolution {
  readonly scopes: Scope[] = [];
  readonly bindings = new Map<ColumnRef, Binding>();

  constructor(
    private readonly catalog: Catalog,
    private readonly depth: number,
  ) {}

  /** Binds the references under `root` in `scope`, opening a scope for each query met. */
  visit(root: unknown, scope: Scope | null, ctes: Ctes): void {
    walk(root, (node) => {
      if (QUERY_TYPES.has(typeOf(node))) return !this.query(node, scope, ctes);
      if ('ColumnRef' in node && scope) this.bind(node.ColumnRef, scope);
      return true;
    });
  }

  private query(node: Node, parent: Scope | null, outerCtes: Ctes): Scope {
    const body = bodyOf<QueryBody>(node);
    const { withClause, larg, rarg, fromClause, usingClause, sourceRelation, relation, selectStmt, ...rest } = body;
    const scope: Scope = { node, parent, sources: [], joins: [], outputs: null };
    this.scopes.push(scope);
    const ctes = this.withCtes(withClause, parent, outerCtes);
    if (larg && rarg) {
      const [left, right] = [larg, rarg].map((arm) => this.query({ SelectStmt: arm }, parent, ctes).outputs);
      scope.outputs =
        left?.map(({ name, origins }, i) => ({ name, origins: [...origins, ...(right?.[i]?.origins ?? [])] })) ?? null;
      this.visit([rest.limitCount, rest.limitOffset], scope, ctes);
      return scope;
    }
    this.visit(selectStmt, parent, ctes);
    if (relation) this.from({ RangeVar: relation }, scope, new Map());
    for (const item of [...(fromClause ?? usingClause ?? []), ...(sourceRelation ? [sourceRelation] : [])])
      this.from(item, scope, ctes);
    this.visit(rest, scope, ctes);
    const values = as(rest.valuesLists?.[0], 'List')?.items;
    scope.outputs = values
      ? values.map((_, i) => ({ name: `column${i + 1}`, origins: [] }))
      : this.outputs((relation ? rest.returningClause?.exprs : rest.targetList) ?? [], scope);
    this.preferOutputs(rest.sortClause, scope);
    return scope;
  }

  /** A bare name in ORDER BY means a select-list item before it means a stored column. */
  private preferOutputs(sortClause: Node[] | undefined, scope: Scope): void {
    const targets = as(scope.node, 'SelectStmt')?.targetList ?? [];
    for (const item of sortClause ?? []) {
      const ref = as(as(item, 'SortBy')?.node, 'ColumnRef');
      if (ref?.fields?.length !== 1) continue;
      const target = targets.map((one) => as(one, 'ResTarget')).find((one) => one?.name === lastName(ref.fields));
      if (!target) continue;
      const aliased = as(target.val, 'ColumnRef');
      const binding = aliased && this.bindings.get(aliased);
      if (binding) this.bindings.set(ref, binding);
      else this.bindings.delete(ref);
    }
  }

  private withCtes(clause: WithClause | undefined, parent: Scope | null, outer: Ctes): Ctes {
    const ctes = new Map(outer);
    const all = (clause?.ctes ?? []).flatMap((item) => as(item, 'CommonTableExpr') ?? []);
    if (clause?.recursive)
      for (const node of all) ctes.set(node.ctename ?? '', { node, columns: renamed(null, node.aliascolnames) });
    for (const node of all) {
      const outputs = node.ctequery ? this.query(node.ctequery, parent, ctes).outputs : null;
      ctes.set(node.ctename ?? '', { node, columns: renamed(outputs, node.aliascolnames) });
    }
    return ctes;
  }

  private from(node: Node, scope: Scope, ctes: Ctes): Source[] {
    if ('JoinExpr' in node) {
      const join = node.JoinExpr;
      const [left = [], right = []] = [join.larg, join.rarg].map((side) => (side ? this.from(side, scope, ctes) : []));
      const padded = { JOIN_LEFT: right, JOIN_RIGHT: left, JOIN_FULL: [...left, ...right] }[join.jointype as string];
      for (const source of padded ?? []) source.nullable = true;
      scope.joins.push({ node: join, left, right });
      this.visit(join.quals, scope, ctes);
      return [...left, ...right];
    }
    const sampled = as(node, 'RangeTableSample')?.relation;
    if (sampled) return this.from(sampled, scope, ctes);
    const { alias } = bodyOf<RangeVar>(node);
    const source: Source = {
      alias: alias?.aliasname ?? '',
      node,
      key: null,
      table: null,
      cte: null,
      columns: null,
      nullable: false,
    };
    if ('RangeVar' in node) {
      const { relname = '', schemaname } = node.RangeVar;
      const cte = schemaname ? undefined : ctes.get(relname);
      source.alias ||= relname;
      source.cte = cte?.node ?? null;
      source.key = cte ? null : relationKey(node.RangeVar, this.catalog);
      source.table = cte ? null : (findTable(this.catalog, relname, schemaname) ?? null);
      source.columns = cte?.columns ?? (source.table && this.tableColumns(source.table));
    } else if ('RangeSubselect' in node && node.RangeSubselect.subquery) {
      const { subquery, lateral } = node.RangeSubselect;
      source.columns = this.query(subquery, lateral ? scope : scope.parent, ctes).outputs;
    } else {
      this.visit(Object.values(node), scope, ctes);
      source.alias ||= defaultName(as(as(node, 'RangeFunction')?.functions?.[0], 'List')?.items?.[0]);
    }
    source.columns = renamed(source.columns, alias?.colnames);
    scope.sources.push(source);
    return [source];
  }

  private tableColumns(table: Table): Output[] {
    const view = table.kind === 'view' && table.definition && this.depth < MAX_VIEW_DEPTH && tryParse(table.definition);
    const outputs = view ? new Resolver(this.catalog, this.depth + 1).query(view, null, new Map()).outputs : null;
    return table.columns.map(({ name }, i) => ({
      name,
      origins: outputs?.[i]?.origins ?? [{ table: table.key, column: name }],
    }));
  }

  private outputs(targets: Node[], scope: Scope): Output[] | null {
    const outputs: Output[] = [];
    for (const target of targets.flatMap((item) => as(item, 'ResTarget') ?? [])) {
      const ref = as(target.val, 'ColumnRef');
      const binding = ref && this.bindings.get(ref);
      if (lastName(ref?.fields) !== '*') {
        outputs.push({ name: target.name ?? defaultName(target.val), origins: binding?.origins ?? [] });
        continue;
      }
      const sources = ref?.fields?.length === 1 ? scope.sources : binding ? [binding.source] : [];
      if (sources.length === 0 || sources.some((source) => !source.columns)) return null;
      const all = sources.flatMap((source) => source.columns ?? []);
      outputs.push(...(sources.length > 1 ? mergeJoinColumns(all, scope) : all));
    }
    return outputs;
  }

  private bind(ref: ColumnRef, usedIn: Scope): void {
    const [column = '', qualifier] = names(ref.fields).reverse();
    for (let scope: Scope | null = usedIn; scope; scope = scope.parent) {
      const source = pickSource(scope, column, qualifier);
      if (source === 'unsure') return;
      if (!source) continue;
      const known = source.columns?.find((output) => output.name === column);
      const isRow = column === '*' || (!qualifier && !known && source.alias === column);
      const guessed = source.key && !source.columns && !isRow ? [{ table: source.key, column }] : [];
      this.bindings.set(ref, {
        source,
        scope,
        usedIn,
        column: isRow ? '*' : column,
        origins: known?.origins ?? guessed,
      });
      return;
    }
  }
}

/** A star lists each USING or NATURAL column once, and first. */
function mergeJoinColumns(columns: Output[], scope: Scope): Output[] {
  const shared = new Set(scope.joins.flatMap(joinColumns));
  const first = [...shared].map((name) => ({
    name,
    origins: columns.filter((column) => column.name === name).flatMap((column) => column.origins),
  }));
  return [...first, ...columns.filter((column) => !shared.has(column.name))];
}

/** The columns that a USING or NATURAL join equates. */
export function joinColumns({ node, left, right }: Scope['joins'][number]): string[] {
  if (!node.isNatural) return names(node.usingClause);
  const [ours = [], theirs = []] = [left, right].map((side) =>
    side.flatMap((source) => source.columns ?? []).map(({ name }) => name),
  );
  return ours.filter((name) => theirs.includes(name));
}

function pickSource(scope: Scope, column: string, qualifier: string | undefined): Source | 'unsure' | undefined {
  const { sources } = scope;
  if (qualifier === 'excluded' && 'InsertStmt' in scope.node) return sources[0];
  if (qualifier) return sources.find((source) => source.alias === qualifier);
  if (column === '*') return sources.length === 1 ? sources[0] : 'unsure';
  const owner = sources.find((source) => source.columns?.some((output) => output.name === column));
  const unknown = sources.filter((source) => !source.columns);
  return owner ?? sources.find((source) => source.alias === column) ?? (unknown.length > 1 ? 'unsure' : unknown[0]);
}

/** Works out what each name in a statement means. Without a catalog it resolves what the text alone shows. */
export function resolve(tree: Node, catalog: Catalog = NO_CATALOG): Resolution {
  const resolver = new Resolver(catalog, 0);
  resolver.visit(tree, null, new Map());
  return { scopes: resolver.scopes, bindings: resolver.bindings };
}
