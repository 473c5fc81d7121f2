import { TokenList, type Range } from './token-list.js';

/** What a CREATE TABLE says and no pragma gives back. */
export interface TableDefinition {
  /** `name` is empty for a CHECK that has none. */
  checks: { name: string; expression: string }[];
  /** By column. */
  collations: Map<string, string>;
  generated: Map<string, string>;
}

const CONSTRAINTS = 'constraint|primary|unique|check|foreign';

export function isTableConstraint(list: TokenList, [from]: Range): boolean {
  return list.has(from, CONSTRAINTS);
}

export function readTableDefinition(sql: string): TableDefinition {
  const list = new TokenList(sql);
  const found: TableDefinition = { checks: [], collations: new Map(), generated: new Map() };
  for (const [from, to] of list.items(list.inside(list.find('(')))) {
    const column = list.name(from);
    for (let at = from; at < to; at = list.after(at)) {
      const name = list.has(at - 2, 'constraint') ? list.name(at - 1) : '';
      if (list.has(at, 'check (')) found.checks.push({ name, expression: list.text([at + 1, list.after(at + 1)]) });
      if (list.has(at, 'as (')) found.generated.set(column, list.text([at + 1, list.after(at + 1)]));
      if (list.has(at, 'collate')) found.collations.set(column, list.name(at + 1).toUpperCase());
    }
  }
  return found;
}

/** The SQL of each key of a CREATE INDEX, and its WHERE. */
export function readIndexDefinition(sql: string): { keys: string[]; predicate: string | null } {
  const list = new TokenList(sql);
  const open = list.find('(');
  const keys = list
    .items(list.inside(open))
    .map(([from, to]) => list.text([from, list.has(to - 1, 'asc|desc') ? to - 1 : to]));
  return { keys, predicate: list.text([list.after(open) + 1, list.length]) || null };
}

/** What follows the first of a word in a definition, such as a view's SELECT after AS. */
export function textAfter(sql: string, word: string): string {
  const list = new TokenList(sql);
  return list.text([list.find(word) + 1, list.length]);
}
