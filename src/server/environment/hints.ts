import type { Clone } from '../../clone-provisioning/engine.js';
import type { LegalAction } from '../../schemas/environment.js';
import type { Catalog } from '../../sql/catalog.js';
import type { Node } from '../../sql/parse.js';
import { conditionsOf } from '../../sql/predicates.js';
import { resolve } from '../../sql/scope.js';
import { findAll } from '../../sql/walk.js';

export interface Hint {
  action: LegalAction;
  /** Two hints with one subject contradict each other. */
  subject: string;
  text: string;
}

const JOIN_METHODS = ['HashJoin', 'MergeJoin', 'NestLoop'];
/** A hint is a comment, so only a name that can't end the comment goes into one. */
const isPlain = (name: string): boolean => /^\w+$/.test(name);

export async function takesHints(clone: Clone): Promise<boolean> {
  if (!clone.dialect.can.planHints) return false;
  return (
    (await clone.query("SELECT 1 FROM pg_settings WHERE name = 'pg_hint_plan.enable_hint' AND setting = 'on'")).rows
      .length > 0
  );
}

function hint(id: number, name: string, params: LegalAction['params'], subject: string, text: string): Hint {
  return {
    action: { action_id: id, name, params, description: `Ask the planner for ${text}.`, safe: true },
    subject,
    text,
  };
}

/** The pg_hint_plan hints that fit a query: indexes on columns that it tests, and the tables that it joins. */
export function hintsFor(tree: Node, catalog: Catalog): Hint[] {
  const { scopes, bindings } = resolve(tree, catalog);
  const terms = scopes.flatMap(conditionsOf).map((condition) =>
    findAll(condition, 'ColumnRef')
      .flatMap((ref) => bindings.get(ref) ?? [])
      .filter(({ source }) => source.table && isPlain(source.alias)),
  );
  const indexes = terms
    .flat()
    .flatMap(({ source: { alias, table }, column }) =>
      (table?.indexes ?? [])
        .filter(({ name, columns }) => columns[0] === column && isPlain(name))
        .map(({ name }) =>
          hint(1, 'add_index_hint', { table: alias, index: name }, `scan ${alias}`, `IndexScan(${alias} ${name})`),
        ),
    );
  const pairs = terms
    .map((used) => [...new Set(used.map(({ source }) => source.alias))].sort())
    .filter((aliases) => aliases.length === 2);
  const orders = pairs
    .flatMap((tables) => [tables, tables.toReversed()])
    .map((tables) => hint(2, 'add_join_order_hint', { tables }, 'order', `Leading((${tables.join(' ')}))`));
  const methods = pairs.flatMap((tables) =>
    JOIN_METHODS.map((method) =>
      hint(3, 'add_join_method_hint', { tables, method }, `join ${tables.join()}`, `${method}(${tables.join(' ')})`),
    ),
  );
  return [...new Map([...indexes, ...orders, ...methods].map((one) => [one.text, one])).values()];
}

export function withHints(sql: string, hints: Hint[]): string {
  return hints.length === 0 ? sql : `/*+ ${hints.map(({ text }) => text).join(' ')} */\n${sql}`;
}
