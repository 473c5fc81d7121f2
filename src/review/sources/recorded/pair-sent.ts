import type { ChangedLines } from '../../../extract/changes/changed-lines.js';
import { similarity } from '../../../extract/changes/similarity.js';
import type { Frame } from '../../../record/statements/call-site.js';
import { frameKey, type SentStatement } from './sent-statements.js';

export interface SentPair {
  before: SentStatement;
  after: SentStatement;
}

export interface Pairing {
  pairs: SentPair[];
  gone: SentStatement[];
  added: SentStatement[];
  /** Those of `added` that stand where one of `gone` stood. */
  replacing: SentStatement[];
}

const NEAR_LINES = 15;
/** How near two statements must be to count as one call site. */
const SAME_SITE = 0.55;
const SAME_TEXT_BONUS = 0.6;
const SAME_TEST_BONUS = 0.8;

class Matcher {
  constructor(private readonly lines: ChangedLines) {}

  /** From 0 to 1: how near the base's call site is to the head's, once lines have moved. */
  nearness({ before, after }: SentPair): number {
    if (!before.place || !after.place) return before.label && before.label === after.label ? SAME_SITE : 0;
    let best = this.share(before.frames, after.frames) ? 0.3 : 0;
    for (const old of before.own) {
      const { file, line } = this.lines.atHead(old);
      // The place of an edited line is only a guess.
      const most = this.lines.hasLine('base', old) ? 0.8 : 1;
      for (const now of after.own.filter((frame) => frame.file === file))
        best = Math.max(
          best,
          0.2,
          Math.min(most, 0.8 * (1 - Math.abs(now.line - line) / NEAR_LINES) + (now.line === line ? 0.2 : 0)),
        );
    }
    return best;
  }

  share(before: Frame[], after: Frame[]): boolean {
    const keys = new Set(after.map(frameKey));
    return before.some((frame) => keys.has(frameKey(this.lines.atHead(frame))));
  }

  /** Null when they are not one statement before and after. */
  score(pair: SentPair): number | null {
    const { before, after } = pair;
    const likeness = before.key === after.key ? 1 + SAME_TEXT_BONUS : similarity(before.profile, after.profile);
    if (likeness < 0.25 || ![...before.profile.tables].some((table) => after.profile.tables.has(table))) return null;
    const [near, sameTest] = [this.nearness(pair), this.share(before.tests, after.tests)];
    const isUnplaced = !before.place || !after.place;
    const fits =
      before.isByTest || after.isByTest
        ? sameTest && likeness >= 0.5
        : before.key === after.key ||
          near >= SAME_SITE ||
          likeness >= (sameTest || near >= 0.3 ? 0.45 : isUnplaced ? 0.55 : 0.85);
    return fits ? likeness + near + (sameTest ? SAME_TEST_BONUS : 0) : null;
  }

  best(candidates: SentPair[]): SentPair[] {
    const used = new Set<SentStatement>();
    return candidates
      .map((pair) => ({ pair, score: this.score(pair) ?? -1 }))
      .filter(({ score }) => score >= 0)
      .sort((a, b) => b.score - a.score)
      .flatMap(({ pair }) => {
        if (used.has(pair.before) || used.has(pair.after)) return [];
        used.add(pair.before).add(pair.after);
        return pair;
      });
  }

  /** An edit may turn a statement into one that its site sends anyway, or part one from it. The counts show that. */
  merged(same: SentPair[], gone: SentStatement[], added: SentStatement[]): SentPair[] {
    const moved = same.filter(({ before, after }) => before.calls !== after.calls && !after.isByTest);
    const candidates = moved.flatMap(({ before, after }) => [
      ...gone.filter(({ calls }) => after.calls - before.calls >= calls).map((old) => ({ before: old, after })),
      ...added.filter(({ calls }) => before.calls - after.calls >= calls).map((now) => ({ before, after: now })),
    ]);
    const isOneSite = (pair: SentPair): boolean =>
      pair.after.place ? this.nearness(pair) >= SAME_SITE : !this.lines.changesTests;
    return this.best(candidates.filter(isOneSite));
  }
}

/** Pairs the base's statements with the head's: by call site, then by the tests that reach them and by shape. */
export function pairSent(base: SentStatement[], head: SentStatement[], lines: ChangedLines): Pairing {
  const matcher = new Matcher(lines);
  const siteOf = ({ place, tests, label, key }: SentStatement, moved: (frame: Frame) => Frame): string => {
    const where = place ?? tests[0];
    return `${where ? frameKey(moved(where)) : label} ${key}`;
  };
  const untouched = new Map(base.map((before) => [siteOf(before, (frame) => lines.atHead(frame)), before]));
  let pairs = head.flatMap((after) => {
    const before = untouched.get(siteOf(after, (frame) => frame));
    return before ? { before, after } : [];
  });
  const left = (all: SentStatement[]): SentStatement[] => {
    const paired = new Set(pairs.flatMap(({ before, after }) => [before, after]));
    return all.filter((one) => !paired.has(one));
  };

  const unpaired = left(head);
  pairs = pairs.concat(matcher.best(left(base).flatMap((before) => unpaired.map((after) => ({ before, after })))));
  const same = pairs.filter(({ before, after }) => before.key === after.key);
  pairs = pairs.concat(matcher.merged(same, left(base), left(head)));
  const [gone, added] = [left(base), left(head)];
  const replacing = added.filter((after) =>
    gone.some((before) => !before.repeats && matcher.nearness({ before, after }) >= SAME_SITE),
  );
  return { pairs, gone, added, replacing };
}
