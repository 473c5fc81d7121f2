import type { Catalog } from '../../sql/catalog.js';
import { classify, hasLockingClause } from '../../sql/classify.js';
import { tryParse, type Node } from '../../sql/parse.js';
import { tablesOf, throughViews } from '../../sql/tables.js';
import { findAll, lastName } from '../../sql/walk.js';

/** Why a statement is not a plain read, or null. */
export function writeBan(tree: Node | null): string | null {
  const kind = classify(tree);
  if (!tree || kind === 'unknown') return 'Only a SELECT is ever rewritten, and this statement is not one.';
  if (kind !== 'SELECT') return `It is classed as ${kind}, and only a SELECT is ever rewritten.`;
  return hasLockingClause(tree) ? 'It locks rows, and a rewrite could lock other rows.' : null;
}

/** Why a statement may never be rewritten, or stand as a rewrite. Null when it may. */
export function rewriteBan(tree: Node | null, catalog: Catalog): string | null {
  const ban = writeBan(tree);
  if (ban || !tree) return ban;
  const views = throughViews(tablesOf(tree, catalog), catalog).flatMap(({ kind, definition }) =>
    kind === 'view' && definition ? (tryParse(definition) ?? []) : [],
  );
  if (views.some(hasLockingClause)) return 'It locks rows through a view, and a rewrite could lock other rows.';
  const volatile = findAll([tree, ...views], 'FuncCall')
    .map(({ funcname }) => lastName(funcname))
    .find((name) => catalog.functions[name]?.volatile);
  return volatile ? `It calls the volatile function \`${volatile}\`, and a rewrite could change how often.` : null;
}
