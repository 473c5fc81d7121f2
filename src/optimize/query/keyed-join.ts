import type { TextEdit } from '../../sql/text-edits.js';
import type { Proposal } from './rule.js';
import type { DerivedTable } from './derived-table.js';
import type { Correlated } from './subqueries.js';

interface KeyedJoin {
  table: DerivedTable;
  keys: Correlated['keys'];
  kind: 'inner' | 'left';
  /** The table's SELECT, given any further conditions. */
  body: (more: string[]) => string;
  edits: TextEdit[];
  description: string;
  params: Proposal['params'];
}

/** The two forms of a join to a derived table: over every key, and over the keys that the outer filters let through. */
export function keyedJoinForms({ table, keys, kind, body, edits, description, params }: KeyedJoin): Proposal[] {
  const restriction = table.restriction(keys);
  return [[], ...(restriction ? [[restriction]] : [])].flatMap((more) => {
    const join = table.join(body(more), kind);
    if (!join) return [];
    return {
      description: more.length > 0 ? `${description}, for the filtered rows only` : description,
      params: { ...params, form: more.length > 0 ? 'restricted' : 'whole' },
      edits: [...edits, ...join],
    };
  });
}
