import type { Node } from '../../sql/parse.js';
import type { Span, TextEdit } from '../../sql/text-edits.js';
import { as, conjuncts, findAll, lastName } from '../../sql/walk.js';
import { clauseOf, enclosed, keepName } from '../query/clause-edits.js';
import { joinsOf } from '../query/joins.js';
import { BINDS, precedenceOf } from '../query/precedence.js';
import { freshName, type Query, type Select } from '../query/query.js';
import * as shape from '../query/shape.js';
import type { Proposal, RewriteRule } from './rule.js';

const MAX_ARMS = 4;

/** The alternatives of an OR, or of an IN list of columns. Empty for anything else. */
function armsOf(query: Query, term: Node): string[] {
  const { boolop, args = [] } = as(term, 'BoolExpr') ?? {};
  if (boolop === 'OR_EXPR') return args.map((arm) => query.operand(arm, BINDS.and));
  const { kind, name, lexpr, rexpr } = as(term, 'A_Expr') ?? {};
  const items = kind === 'AEXPR_IN' && lastName(name) === '=' ? (as(rexpr, 'List')?.items ?? []) : [];
  if (!lexpr || !items.every((item) => query.columnAt(item))) return [];
  return items.map((item) => `${query.operand(lexpr)} = ${query.text(item)}`);
}

/** For each arm, the edit that keeps just that one. With `exclusive` it leaves out the rows of the arms before it. */
function armEdits(query: Query, term: Node, arms: string[], exclusive: boolean): TextEdit[] {
  const span = query.spans.withParentheses(query.span(term));
  return arms.map((arm, i) => {
    const earlier = exclusive ? arms.slice(0, i).map((text) => query.write`(${text}) IS NOT TRUE`) : [];
    const text = [arm, ...earlier].join(query.write`\n  AND `);
    return query.replace(span, /\w/.test(query.sql.charAt(span.start - 1)) ? ` ${text}` : text);
  });
}

function rowsSpan(query: Query, select: Select): Span {
  const from = clauseOf(query, select, 'from');
  return { start: from.start, end: (query.layout(select).where ?? from).end };
}

/** When the SELECT only lists rows, it is itself repeated for each arm. */
function repeatSelect(query: Query, select: Select, term: Node, arms: string[]): TextEdit[] | null {
  const outputs = (select.scope.outputs ?? []).map(({ name }) => name);
  const sortsByOutput = findAll(select.stmt.sortClause, 'SortBy').every(
    ({ node }) =>
      node && ('A_Const' in node || ('ColumnRef' in node && outputs.includes(query.bareNames(node).join()))),
  );
  const isArm = !!as(query.parentOf(select.scope.node), 'SelectStmt');
  const unlimited = { ...select, stmt: { ...select.stmt, limitCount: undefined, limitOffset: undefined } };
  if (!shape.isRowByRow(query, unlimited) || !sortsByOutput || isArm) return null;
  const isDistinct = shape.isPlainDistinct(select);
  const head = clauseOf(query, select, 'select');
  const span = { start: head.start, end: rowsSpan(query, select).end };
  const plain = isDistinct ? [query.replace({ start: head.start, end: head.body.start }, query.write`SELECT `)] : [];
  const copies = armEdits(query, term, arms, !isDistinct).map((edit) => query.text(span, [...plain, edit]));
  return [query.replace(span, copies.join(isDistinct ? query.write`\nUNION\n` : query.write`\nUNION ALL\n`))];
}

/** Otherwise the union gives the columns that the rest of the SELECT reads. */
function unionInFrom(query: Query, select: Select, term: Node, arms: string[]): TextEdit[] | null {
  const { sources } = select.scope;
  const reads = query
    .references([...shape.resultClauses(select), select.stmt.groupClause])
    .filter(({ source }) => sources.includes(source));
  if (shape.hasBareStar(select) || reads.some(({ column }) => column === '*')) return null;
  const aliases = shape.targetsOf(select).map(({ name }) => name);
  const alias = query.freshAlias('matches');
  const [names, taken] = [new Map<string, string>(), new Set<string>()];
  const edits = reads.flatMap(({ ref, source, column }) => {
    const isSortAlias = findAll(select.stmt.sortClause, 'SortBy').some(({ node }) => as(node, 'ColumnRef') === ref);
    if (isSortAlias && aliases.includes(query.bareNames({ ColumnRef: ref })[0] ?? '')) return [];
    const text = query.qualified({ source, name: column });
    const name = names.get(text) ?? freshName(column, taken);
    names.set(text, name);
    return [
      query.replace(query.span({ ColumnRef: ref }), `${alias}.${name}`),
      ...keepName(query, select, query.wrapperOf(ref), name),
    ];
  });
  const list = [...names].map(([text, name]) => (text.endsWith(`.${name}`) ? text : query.write`${text} AS ${name}`));
  const span = rowsSpan(query, select);
  const copies = armEdits(query, term, arms, true).map(
    (edit) => query.write`SELECT ${list.join(', ') || '1'}\n${query.text(span, [edit])}`,
  );
  return [
    ...edits,
    query.replace(span, query.write`FROM ${enclosed(query, copies.join(query.write`\nUNION ALL\n`))} ${alias}`),
  ];
}

/** `EXISTS (… a OR b)` is one EXISTS for each. */
function splitExists(query: Query, select: Select, link: Node, term: Node, arms: string[]): TextEdit[] | null {
  if (!shape.isRowByRow(query, select)) return null;
  const tests = armEdits(query, term, arms, false).map((edit) => query.text(link, [edit]));
  const parent = query.parentOf(link);
  if (parent && as(parent, 'BoolExpr')?.boolop === 'NOT_EXPR')
    return [
      query.replaceExpression(
        parent,
        tests.map((test) => query.write`NOT ${test}`).join(query.write`\nAND `),
        BINDS.and,
      ),
    ];
  const outer = query.selects.find(({ scope }) => scope === select.scope.parent);
  return [
    query.replaceExpression(link, tests.join(query.write`\nOR `), BINDS.or),
    ...(outer ? keepName(query, outer, link, '') : []),
  ];
}

function split(query: Query, select: Select, term: Node): Proposal[] {
  const isAlternatives = precedenceOf(term) === BINDS.or || as(term, 'A_Expr')?.kind === 'AEXPR_IN';
  const tested = as(term, 'BoolExpr')?.args ?? [];
  const hasSemiJoin = tested.some((arm) => conjuncts(arm).some((part) => 'SubLink' in part));
  const arms = isAlternatives && (query.sourcesIn(term).length > 1 || hasSemiJoin) ? armsOf(query, term) : [];
  if (arms.length < 2 || arms.length > MAX_ARMS) return [];
  const link = query.parentOf(select.scope.node);
  const isExists = link && as(link, 'SubLink')?.subLinkType === 'EXISTS_SUBLINK';
  const edits = isExists
    ? splitExists(query, select, link, term, arms)
    : (repeatSelect(query, select, term, arms) ?? unionInFrom(query, select, term, arms));
  const description = `Split an OR into ${arms.length} parts, each of which can use a hash join or an index`;
  return edits
    ? [{ description, params: { parts: arms.length }, edits, longShot: query.sourcesIn(term).length < 2 }]
    : [];
}

/**
 * An OR in a join, or across tables, leaves only a nested loop. Each later arm leaves out the rows of the earlier
 * ones, so that duplicates are kept as they were.
 *
 *   SELECT … FROM a JOIN b ON a.x = b.x OR a.y = b.y
 *   SELECT … FROM a JOIN b ON a.x = b.x UNION ALL SELECT … FROM a JOIN b ON a.y = b.y AND (a.x = b.x) IS NOT TRUE
 */
export const splitOr: RewriteRule = {
  id: 'split-or',
  action: { id: 20, name: 'split_or' },
  propose: (query) =>
    query.selects.flatMap((select) => {
      const filters = select.stmt.fromClause ? (joinsOf(query, select)?.filters ?? []) : [];
      return filters.flatMap(({ node }) => (node ? split(query, select, node) : []));
    }),
};
