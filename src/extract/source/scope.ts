import type { Value } from './values.js';

const OWN_MEMBER = /^(?:\$?this|self|Self|cls|static)\.\$?|^@/;

/** The string variables that are in sight. Null hides an outer variable behind one that is unknown. */
export class Scope {
  readonly own = new Map<string, Value | null>();
  /** Names that end with this scope. */
  readonly declared = new Set<string>();

  constructor(
    readonly parent: Scope | null = null,
    /** The function that this scope lies in; null at the level of a file or a class. */
    readonly functionName: string | null = parent?.functionName ?? null,
  ) {}

  get(name: string): Value | null | undefined {
    return this.own.has(name) ? this.own.get(name) : this.parent?.get(name);
  }

  /** `this.TABLE` also finds the `TABLE` of the class, but never a local variable. */
  lookUp(name: string): Value | null {
    const found = this.get(name);
    if (found !== undefined || !OWN_MEMBER.test(name)) return found ?? null;
    const member = name.replace(OWN_MEMBER, '');
    const outer = this.outer();
    return outer.get(member) ?? outer.get(`$${member}`) ?? null;
  }

  /** The nearest scope that is in no function. */
  outer(): Scope {
    return this.functionName === null || !this.parent ? this : this.parent.outer();
  }

  /** What this scope did to the variables around it. */
  changes(): [string, Value | null][] {
    return [...this.own].filter(([name]) => !this.declared.has(name));
  }
}
