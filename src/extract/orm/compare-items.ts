import { groupBy } from '../../schemas/group-by.js';
import { posix } from 'node:path';
import { diffArrays } from 'diff';
import type { OrmItem } from './find-items.js';
import type { OrmChange, OrmPlace } from './orm-change.js';

const MIGRATION_PATH = /(^|\/)(migrations?|(post_)?migrate|alembic\/versions)\/(.*\/)?[^/]*\d{3}[^/]*$/i;
/** A dump of the schema is written as a migration is. */
const DUMP = /(^|\/)\w*schema\.rb$/;
const MAX_EDITS = 200;
const MIN_LIKENESS = 0.3;

type Keyed = OrmItem & { home: string; code: string };

function keyed(item: OrmItem, file: string): Keyed {
  const { place, owner, words } = item;
  const kind = DUMP.test(file) ? 'model' : MIGRATION_PATH.test(place.file) ? 'migration' : item.kind;
  // Tools know a migration by its file's name, and a field means nothing outside its model.
  const identity = { migration: posix.basename(place.file), model: owner, call: '' }[kind];
  const home = kind === 'migration' ? file : `${file}:${owner}`;
  return { ...item, kind, home: `${kind}:${home}`, code: JSON.stringify([identity, words]) };
}

/** Takes out of both sides the items that are the same, one for one. */
function cancel([before, after]: [Keyed[], Keyed[]], isSame: (old: Keyed, now: Keyed) => boolean): [Keyed[], Keyed[]] {
  const byCode = groupBy(before, ({ code }) => code);
  const gone = new Set<Keyed>();
  const left = after.filter((now) => {
    const twin = byCode.get(now.code)?.find((old) => !gone.has(old) && isSame(old, now));
    return !twin || !gone.add(twin);
  });
  return [before.filter((old) => !gone.has(old)), left];
}

/** Of two equal calls in one function, only their order tells which one was edited. */
function unmatched(olds: Keyed[], nows: Keyed[]): [Keyed[], Keyed[]] {
  let shared = 0;
  while (shared < olds.length && olds.at(-1 - shared)?.code === nows.at(-1 - shared)?.code) shared++;
  const [before, after] = [olds.slice(0, olds.length - shared), nows.slice(0, nows.length - shared)];
  const comparator = (old: Keyed, now: Keyed): boolean => old.code === now.code;
  const parts = diffArrays(before, after, { comparator, maxEditLength: MAX_EDITS });
  if (!parts) return [before, after];
  return [
    parts.flatMap(({ removed, value }) => (removed ? value : [])),
    parts.flatMap(({ added, value }) => (added ? value : [])),
  ];
}

function likeness(a: OrmItem, b: OrmItem): number {
  const [ours, theirs] = [a, b].map(({ words }) => new Set(words.filter((word) => /\w/.test(word))));
  const shared = [...(ours ?? [])].filter((word) => theirs?.has(word)).length;
  return shared / Math.max(1, Math.min(ours?.size ?? 0, theirs?.size ?? 0));
}

function hull([first, ...others]: OrmItem[]): OrmPlace | null {
  if (!first) return null;
  const endLine = others.reduce((last, { place }) => Math.max(last, place.endLine), first.place.endLine);
  return { ...first.place, endLine, within: null };
}

/** The changes of one function, model or migration. Only calls are told one by one. */
function changesAt(olds: Keyed[], nows: Keyed[], whole: { before: Keyed[]; after: Keyed[] }): OrmChange[] {
  const first = nows[0] ?? olds[0];
  if (!first) return [];
  if (first.kind !== 'call') {
    const { orm, kind } = first;
    const [before, after] = [hull(olds) ?? hull(whole.before), hull(nows) ?? hull(whole.after)];
    return after ? [{ orm, kind, before, after }] : before ? [{ orm, kind, before, after }] : [];
  }
  const free = new Set(olds);
  const edits = nows.map((now): OrmChange => {
    const [best] = [...free].map((old) => ({ old, score: likeness(old, now) })).sort((a, b) => b.score - a.score);
    const old = best && best.score >= MIN_LIKENESS && free.delete(best.old) ? best.old : null;
    return { orm: now.orm, kind: 'call', before: old?.place ?? null, after: now.place };
  });
  return [...edits, ...[...free].map(({ orm, kind, place }) => ({ orm, kind, before: place, after: null }))];
}

/** What differs between the items of two revisions. `renames` leads from a file's old path to its new one. */
export function compareItems(base: OrmItem[], head: OrmItem[], renames: Map<string, string>): OrmChange[] {
  const before = base.map((item) => keyed(item, renames.get(item.place.file) ?? item.place.file));
  const after = head.map((item) => keyed(item, item.place.file));
  const byHome = (items: Keyed[]): Map<string, Keyed[]> => groupBy(items, ({ home }) => home);
  const [allOld, allNew] = [byHome(before), byHome(after)];
  const homes = [...new Set([...allOld.keys(), ...allNew.keys()])];
  const left = homes.map((home) => unmatched(allOld.get(home) ?? [], allNew.get(home) ?? []));
  const edited = cancel(
    [left.flatMap(([old]) => old), left.flatMap(([, now]) => now)],
    (old, now) => old.home === now.home,
  );
  // Code that moved with its function, or into a new one, is the same. A filter that went to another query is not.
  const [olds, nows] = cancel(edited, (old, now) => !allNew.has(old.home) || !allOld.has(now.home));
  const [oldAt, newAt] = [byHome(olds), byHome(nows)];
  return homes.flatMap((home) =>
    changesAt(oldAt.get(home) ?? [], newAt.get(home) ?? [], {
      before: allOld.get(home) ?? [],
      after: allNew.get(home) ?? [],
    }),
  );
}
