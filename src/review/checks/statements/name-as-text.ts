import { problem } from '../../../schemas/new-problem.js';
import { tryParse } from '../../../sql/parse.js';
import { as, findAll, lastName } from '../../../sql/walk.js';
import type { SingleCheck } from '../../comparison/check.js';
import { isPlanned, type Planned, type Side } from '../../comparison/comparison.js';

/** The names that stand where nobody means a constant: selected with no AS, sorted or grouped by, or being tested. */
function namesInColumnPlaces(sql: string): string[] {
  const tree = tryParse(sql);
  const selects = findAll(tree, 'SelectStmt');
  const nodes = [
    ...(as(tree, 'SelectStmt')?.targetList ?? [])
      .map((target) => as(target, 'ResTarget'))
      .map((one) => (one?.name ? undefined : one?.val)),
    ...selects.flatMap(({ groupClause = [] }) => groupClause),
    ...findAll(tree, 'SortBy').map(({ node }) => node),
    ...findAll(tree, 'NullTest').map(({ arg }) => arg),
    ...findAll(tree, 'A_Expr').map(({ name, lexpr, rexpr }) =>
      lastName(name) !== '||' && findAll(rexpr, 'ColumnRef').length === 0 ? lexpr : undefined,
    ),
  ];
  return nodes.map((node) => lastName(as(node, 'ColumnRef')?.fields));
}

/** A double-quoted name that matches no column is a string to SQLite, so a lost or misspelt column raises no error. */
export const nameAsText: SingleCheck = {
  doing: 'Reading',
  appliesTo: ({ after }) => isPlanned(after) && Boolean(after.attempt.namesAsText?.length),
  run({ before, after, cause }, { head }) {
    const { namesAsText = [], sql } = (after as Side<Planned>).attempt;
    const known = isPlanned(before) ? (before.attempt.namesAsText ?? []) : [];
    const name = namesAsText.find((one) => !known.includes(one) && (cause ?? namesInColumnPlaces(sql).includes(one)));
    if (name === undefined || head.gaps.length > 0 || after?.statement.guessed) return {};
    const verdict = cause ? `${cause.name} takes away the column \`${name}\`.` : `There is no column \`${name}\`.`;
    const message = `${verdict} ${head.engine.dialect.label} takes the double-quoted name for a string, and raises no error.`;
    const action = 'Fix the name, or write a string in single quotes.';
    return {
      problems: [
        problem('query_fails', message, {
          severity: cause ? 'error' : 'warning',
          action,
          related: cause?.pointAt(`"${name}"`),
        }),
      ],
    };
  },
};
