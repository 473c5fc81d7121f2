import type { Relation, Value } from './relation.js';

export interface Source {
  alias: string;
  relation: Relation;
  /** For a function or an unknown table, whose columns are anyone's guess. A function's alias is its value. */
  value?: Value;
}

/** The names that one SELECT can see. */
export class Scope {
  readonly sources: Source[] = [];
  readonly ctes = new Map<string, Relation>();
  /** The select list's aliases so far, and a lambda's parameters. */
  readonly aliases = new Map<string, Value>();

  constructor(readonly outer: Scope | null = null) {}

  cte(name: string): Relation | undefined {
    return this.ctes.get(name.toLowerCase()) ?? this.outer?.cte(name);
  }

  source(alias: string): Source | undefined {
    return this.sources.find((one) => one.alias.toLowerCase() === alias.toLowerCase()) ?? this.outer?.source(alias);
  }

  /** A column that is known already. */
  find(name: string): Value | undefined {
    for (const { relation } of this.sources) {
      const found = relation.find(name);
      if (found) return found;
    }
    return this.aliases.get(name.toLowerCase()) ?? this.source(name)?.value ?? this.outer?.find(name);
  }

  /** The relations that may have a column which is not known yet. */
  get open(): Relation[] {
    const open = this.sources.filter(({ relation, value }) => relation.isOpen && !value);
    return open.length > 0 ? open.map(({ relation }) => relation) : (this.outer?.open ?? []);
  }

  get hasUnknownSource(): boolean {
    return this.sources.some(({ value }) => value) || Boolean(this.outer?.hasUnknownSource);
  }
}
