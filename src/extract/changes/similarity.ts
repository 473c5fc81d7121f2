import { plainLexemes } from '../../sql/tokens.js';
import type { Statement } from '../statement.js';

export interface Profile {
  statement: Statement;
  /** Whether it reads, writes or defines. A SELECT never becomes a DELETE by an edit. */
  verb: string;
  tables: Set<string>;
  /** Its names and values, and each two neighbouring tokens. */
  features: Set<string>;
}

export interface Match {
  before: Statement;
  after: Statement;
  score: number;
}

const WRITE_VERBS = ['insert', 'update', 'delete', 'merge'];
const BEFORE_TABLE = ['from', 'join', 'into', 'update', 'table', 'using'];
/** A feature that more statements share says little, and following it would make pairing quadratic. */
const MAX_SHARERS = 40;
const MAX_CANDIDATES = 12;

export function profileOf(statement: Statement): Profile {
  const words = plainLexemes(statement.sql.replace(/\$\d+/g, '?')).map((word) => word.replace(/^"(.*)"$/, '$1'));
  const [tables, features] = [new Set<string>(), new Set<string>()];
  for (const [i, word] of words.entries()) {
    if (/\w/.test(word)) features.add(word);
    features.add(`${word} ${words[i + 1] ?? ''}`);
    const table = words[words[i + 2] === '.' ? i + 3 : i + 1] ?? '';
    if (BEFORE_TABLE.includes(word) && /\w/.test(table)) tables.add(table);
  }
  const write = words.find((word, i) => WRITE_VERBS.includes(word) && ['(', ')', undefined].includes(words[i - 1]));
  const first = words.find((word) => word !== '(') ?? '';
  return { statement, verb: write ?? (first === 'with' ? 'select' : first), tables, features };
}

function shared(a: Set<string>, b: Set<string>): number {
  let count = 0;
  for (const item of a) if (b.has(item)) count++;
  return count;
}

/** From 0 to 1. It is far lower for statements that have no table in common. */
export function similarity(a: Profile, b: Profile): number {
  if (a.verb !== b.verb) return 0;
  const dice = (2 * shared(a.features, b.features)) / (a.features.size + b.features.size);
  return a.tables.size + b.tables.size === 0 || shared(a.tables, b.tables) > 0 ? dice : dice / 3;
}

/** For each new statement, the old ones that share its rarest features, scored. */
export function likelyMatches(before: Profile[], after: Profile[]): Match[] {
  const sharers = new Map<string, Profile[]>();
  for (const profile of before)
    for (const feature of profile.features) {
      const list = sharers.get(feature) ?? [];
      sharers.set(feature, list);
      list.push(profile);
    }
  return after.flatMap((profile) => {
    const votes = new Map<Profile, number>();
    for (const feature of profile.features) {
      const list = sharers.get(feature) ?? [];
      if (list.length <= MAX_SHARERS) for (const old of list) votes.set(old, (votes.get(old) ?? 0) + 1 / list.length);
    }
    const best = [...votes].sort((a, b) => b[1] - a[1]).slice(0, MAX_CANDIDATES);
    return best.map(([old]) => ({ before: old.statement, after: profile.statement, score: similarity(old, profile) }));
  });
}
