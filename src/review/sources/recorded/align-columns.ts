import type { SelectStmt } from 'libpg-query';
import type { Catalog } from '../../../sql/catalog.js';
import { canonicalTree } from '../../../sql/fingerprint.js';
import { tryParse, type Node } from '../../../sql/parse.js';
import { quoteName } from '../../../sql/quote.js';
import { resolve, type Source } from '../../../sql/scope.js';
import { SpanFinder, trySpans } from '../../../sql/spans.js';
import { applyEdits, type TextEdit } from '../../../sql/text-edits.js';
import { as, findAll, lastName, literalText, names, withoutCasts } from '../../../sql/walk.js';

/** One column of a result. `identity` is the same for the same stored column or expression, under any alias. */
interface Column {
  identity: string;
  name: string;
  text: string;
  source?: Source;
}

interface Query {
  sql: string;
  select: SelectStmt;
  spans: SpanFinder;
  columns: Column[];
  catalog: Catalog;
}

const withoutAliases = (node: Node | undefined): string =>
  canonicalTree(
    JSON.parse(JSON.stringify(node ?? null, (key, value: Node[]) => (key === 'fields' ? value.slice(-1) : value))),
  );

function readQuery(sql: string, catalog: Catalog): Query | null {
  const tree = tryParse(sql);
  const select = as(tree, 'SelectStmt');
  if (!tree || !select?.targetList) return null;
  const [spans, { scopes, bindings }] = [new SpanFinder(sql), resolve(tree, catalog)];
  const sources = scopes.find(({ node }) => node === tree)?.sources ?? [];
  const columns: Column[] = [];
  for (const target of select.targetList) {
    const { name, val } = as(target, 'ResTarget') ?? {};
    const [star, alias] = names(as(val, 'ColumnRef')?.fields).reverse();
    for (const source of star === '*' ? sources.filter((one) => (alias ?? one.alias) === one.alias) : []) {
      if (!source.columns) return null;
      for (const { name: own, origins } of source.columns)
        columns.push({
          identity: JSON.stringify(origins[0] ?? own),
          name: own,
          text: `${quoteName(source.alias)}.${quoteName(own)}`,
          source,
        });
    }
    if (star === '*' || !val) continue;
    const ref = as(withoutCasts(val), 'ColumnRef');
    const { origins: [origin] = [], source } = (ref && bindings.get(ref)) ?? {};
    const { start, end } = spans.expression(val);
    const own = name ?? lastName(ref?.fields ?? as(val, 'FuncCall')?.funcname);
    columns.push({
      identity: origin ? JSON.stringify(origin) : withoutAliases(val),
      name: own,
      text: sql.slice(start, end),
      source,
    });
  }
  return { sql, select, spans, columns, catalog };
}

/** The two sides' columns in pairs. Null when each has some that the other lacks, and not equally many. */
function pairColumns(before: Column[], after: Column[]): [Column, Column][] | null {
  const free = new Set(after);
  const twins = before.map(({ identity }) => {
    const twin = [...free].find((column) => column.identity === identity);
    if (twin) free.delete(twin);
    return twin;
  });
  const [missing, rest] = [twins.filter((twin) => !twin).length, [...free]];
  if (missing > 0 && rest.length > 0 && missing !== rest.length) return null;
  return before.flatMap((column, at): [Column, Column][] => {
    const twin = twins[at] ?? rest.shift();
    return twin ? [[column, twin]] : [];
  });
}

/** ORDER BY and GROUP BY may name a column by its alias or its position, and neither is kept. */
function spelledOut({ select, spans, columns }: Query): TextEdit[] {
  const keys = [
    ...(select.sortClause ?? []).flatMap((key) => as(key, 'SortBy')?.node ?? []),
    ...(select.groupClause ?? []),
  ];
  return keys.flatMap((key) => {
    const [name, more] = names(as(key, 'ColumnRef')?.fields);
    const column =
      'A_Const' in key
        ? columns[Number(literalText(key)) - 1]
        : more
          ? undefined
          : columns.find((one) => one.name === name);
    return column ? { ...spans.expression(key), text: column.text } : [];
  });
}

/** An ORM folds the rows of an outer join that only loads a relation back into one object each. */
function withoutLoadingJoins(sql: string, catalog: Catalog, aliases: Set<string>): string {
  const tree = tryParse(sql);
  if (!tree) return sql;
  const { scopes, bindings } = resolve(tree, catalog);
  for (const { node, right } of scopes.find((scope) => scope.node === tree)?.joins ?? []) {
    const inside = new Set(findAll([node.rarg, node.quals], 'ColumnRef'));
    const isUsed = [...bindings].some(([ref, { source }]) => right.includes(source) && !inside.has(ref));
    if (node.jointype !== 'JOIN_LEFT' || isUsed || !node.larg || !right.some(({ alias }) => aliases.has(alias)))
      continue;
    const spans = new SpanFinder(sql);
    const edit = { start: spans.fromItem(node.larg).end, end: spans.fromItem({ JoinExpr: node }).end, text: '' };
    return withoutLoadingJoins(applyEdits(sql, [edit]), catalog, aliases);
  }
  return sql;
}

function withColumns(query: Query, kept: Column[], headings: string[]): string {
  const { sql, select, spans, columns, catalog } = query;
  const list = kept.map(({ text, source }, at) => {
    const heading = headings[at] ?? '';
    return source && text.replaceAll('"', '').split('.').at(-1) === heading ? text : `${text} AS ${quoteName(heading)}`;
  });
  const edited = applyEdits(sql, [
    { ...spans.layout(select).select.body, text: list.join(', ') },
    ...spelledOut(query),
  ]);
  const loaded = columns.flatMap((column) => (kept.includes(column) ? [] : (column.source?.alias ?? [])));
  return withoutLoadingJoins(edited, catalog, new Set(loaded));
}

/**
 * An ORM chooses a statement's columns, their order and their aliases, and the application sees none of that. Gives
 * two queries that return the columns which they have in common, under the same names.
 */
export function alignColumns(texts: [string, string], catalogs: [Catalog, Catalog]): [string, string] {
  const aligned = trySpans((): [string, string] | null => {
    const [before, after] = [readQuery(texts[0], catalogs[0]), readQuery(texts[1], catalogs[1])];
    const pairs = before && after && pairColumns(before.columns, after.columns);
    if (!before || !after || !pairs?.length) return null;
    const isWhole = pairs.length === before.columns.length && pairs.length === after.columns.length;
    if (isWhole && pairs.every(([old, now], at) => old.name === now.name && now === after.columns[at])) return null;
    // With fewer columns, DISTINCT would fold rows that it keeps apart now.
    const losesRows = ({ select, columns }: Query): boolean =>
      select.distinctClause !== undefined && columns.length > pairs.length;
    if (losesRows(before) || losesRows(after)) return null;
    const headings = pairs.map(([{ name }], at) => name || `column${at + 1}`);
    return [
      withColumns(
        before,
        pairs.map(([old]) => old),
        headings,
      ),
      withColumns(
        after,
        pairs.map(([, now]) => now),
        headings,
      ),
    ];
  });
  return aligned ?? texts;
}
