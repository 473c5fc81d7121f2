import { ancestorsOf, codeOf, functionOf, type Token, type Unit } from './read/units.js';

/** A statement that gives a variable its value, or adds to it. */
interface Write {
  unit: Unit;
  name: string;
  /** It builds on the value that the variable had. */
  extends: boolean;
  /** The value is written out in the code, as a query's filter or limit is, and not got from elsewhere. */
  isLiteral: boolean;
}

const NAME = String.raw`(?:this\.|self\.|\$this->)?[$@]?(\w+)`;
const ASSIGNMENT = new RegExp(
  String.raw`^(?:(?:export|const|let|var|val|mut|final|static|private|readonly)\b ?)*(?:[\w.]+(?:<[^=(]{0,200}>|\[\]| ))?${NAME}(?::[^=(]{1,200}?)?(:|[&|+]{1,2}|\?\?)?=(?![=>~])`,
);
const CHANGE = new RegExp(
  String.raw`^(?:(?:delete|del) |unset\(|Object\.assign\()${NAME}|^${NAME}(?:(?:\.\w+|\[[^=]{0,200}\])+[&|+?]{0,2}=(?![=>~])|<<|(?:[?!]?\.\w+|\[[^\]]*\])*(?:\.|->)(?:push|unshift|append|extend|[aA]dd\w*|put\w*|update|merge!|pop|remove|delete|setdefault|and\w*|or|\w*[wW]here\w*|\w*[jJ]oin\w*|\w*[oO]rder\w*|limit|take|having)\()`,
);
const LITERAL = /^(?:[[{("'\d]|%[{wi]|(?:dict|list|set|array|listOf|mapOf|map)[([]|[\w.]+\{)|\?[[{]|:[[{]/;
/** What programs call the parts of a query. */
const QUERY_PART = /where|filter|cond(s|itions?)?$|criteri|predicate|clause|scope|order_?by|^(query|qs|stmt|spec)$/i;
const BRANCH = /^(if|else|elif|elsif|elseif|unless|case|when|switch|match|default)$/;
const MAX_DEPTH = 3;

function writeIn(unit: Unit): Write | null {
  const { code } = codeOf(unit.tokens);
  const change = CHANGE.exec(code);
  if (change) return { unit, name: change[1] ?? change[2] ?? '', extends: true, isLiteral: true };
  const [lead, name, operator = ':'] = ASSIGNMENT.exec(code) ?? [];
  if (!lead || !name || name === 'err' || name === '_') return null;
  const value = code.slice(lead.length);
  const isOwn = operator !== ':' || new RegExp(String.raw`(?<![\w."']|->)${name}\b(?![:"'])`).test(value);
  return { unit, name, extends: isOwn, isLiteral: !unit.isFunction && LITERAL.test(value) };
}

/** Names that are passed whole, or called. In `user.id` only a value is taken from `user`. */
function namesIn(tokens: Token[]): string[] {
  return tokens.flatMap(({ text, isString, block }, at) => {
    if (block) return block.flatMap((unit) => namesIn(unit.tokens));
    const [owner, before = '', after = ''] = [at - 2, at - 1, at + 1].map((near) => tokens[near]?.text);
    const isMember = /^(\??\.|->)$/.test(before) && !/^(this|self)$/.test(owner ?? '');
    const isKey = /^[:=]$/.test(after) && /^[,({]$/.test(before);
    const name = /^[$@]?([a-z_]\w*)$/i.exec(text)?.[1];
    if (!name || isString || isMember || isKey) return [];
    return /^(\??\.|->|\[)$/.test(after) && !QUERY_PART.test(name) ? [] : name;
  });
}

/** The conditions that a statement runs under, within its function. */
export function guardsOf(unit: Unit): Token[] {
  const { parent } = unit;
  if (!parent || parent.isFunction) return [];
  const own = BRANCH.test(parent.tokens[0]?.text ?? '') ? parent.tokens.filter(({ block }) => !block) : [];
  return [...guardsOf(parent), ...own];
}

/** Follows the variables of one file, as far as a query is built up in them. */
export class Variables {
  private readonly writes = new Map<string, Write[]>();
  private readonly written = new Map<Unit, Write>();

  constructor(units: Unit[]) {
    for (const unit of units) {
      const isHelper = unit.isFunction && unit.name !== null && QUERY_PART.test(unit.name);
      const write = isHelper ? { unit, name: unit.name ?? '', extends: false, isLiteral: true } : writeIn(unit);
      if (!write) continue;
      this.written.set(unit, write);
      const others = this.writes.get(write.name) ?? [];
      this.writes.set(write.name, others);
      others.push(write);
    }
  }

  /** Whether the statement is one of several that build a value, so that it matters when it runs. */
  isStep(unit: Unit): boolean {
    const write = this.written.get(unit);
    if (!write || (unit.isFunction && !write.extends)) return false;
    const isOtherBranch = (other: Write): boolean =>
      other !== write && unit.parent !== null && !unit.parent.isFunction && other.unit.parent === unit.parent;
    return write.extends || (this.writes.get(write.name) ?? []).some(isOtherBranch);
  }

  /** The statements that build what `tokens` pass on, but for those that `isApart` says are judged by themselves. */
  feeding(tokens: Token[], unit: Unit, isApart: (unit: Unit) => boolean): Unit[] {
    const found = new Set<Unit>();
    const follow = (names: string[], from: Unit, depth: number): void => {
      for (const name of new Set(names))
        for (const write of this.visible(name, from)) {
          const isPart = write.isLiteral || QUERY_PART.test(name);
          if (!isPart || write.unit === unit || found.has(write.unit) || isApart(write.unit)) continue;
          found.add(write.unit);
          if (depth < MAX_DEPTH) follow(namesIn(write.unit.tokens), write.unit, depth + 1);
        }
    };
    follow(namesIn(tokens), unit, 1);
    return [...found];
  }

  /** The writes of the nearest function that has any, or else those of the class or file. */
  private visible(name: string, from: Unit): Write[] {
    const around = ancestorsOf(from);
    const writes = (this.writes.get(name) ?? []).filter(({ unit }) => !around.includes(unit));
    const start = from.tokens[0]?.start ?? 0;
    for (const scope of around.filter(({ isFunction }) => isFunction)) {
      const earlier = writes.filter(
        ({ unit }) => (unit.tokens[0]?.start ?? 0) < start && ancestorsOf(unit).includes(scope),
      );
      if (earlier.some(({ unit }) => functionOf(unit) === scope))
        return earlier.filter((write) => write.extends || functionOf(write.unit) === scope);
    }
    return writes.filter(({ unit }) => functionOf(unit) === null);
  }
}
