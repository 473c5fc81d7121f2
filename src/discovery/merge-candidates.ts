import { posix } from 'node:path';
import { wordsOf } from '../sql/words.js';
import { RUNNER_TABLES } from './project/runner-tables.js';
import type { Script } from './project/schema-project.js';
import type { Candidate } from './scripts/candidate.js';
import { outlineOf } from './scripts/outline.js';
import { folderOf, nearestTo, sharedDepth } from './scripts/repository.js';

/** A file that is meant to state the schema as it is now, unlike `init.sql` or a baseline. */
const DUMP = /(^|[/._-])(schemas?|structure|dump|latest)[/._-]/i;

function share(names: Iterable<string>, within: Set<string>): number {
  const all = [...names];
  return all.length === 0 ? 0 : all.filter((name) => within.has(name)).length / all.length;
}

function absorb(main: Candidate, other: Candidate): void {
  main.files = [...new Set([...main.files, ...other.files])];
  main.queryPaths.push(...other.queryPaths);
  main.codeFiles.push(...other.codeFiles);
  main.twins.push(other.root, ...other.twins);
  main.variables.values = { ...other.variables.values, ...main.variables.values };
}

/** A copy has the same files with the same text, except perhaps the one or two that a change is editing. */
function isCopy(main: Candidate, other: Candidate): boolean {
  const key = ({ file, sql }: Script): string => `${posix.basename(file)}\n${sql.trim()}`;
  const known = new Set(main.scripts.map(key));
  const shared = other.scripts.filter((script) => known.has(key(script))).length;
  const differing = Math.max(main.scripts.length, other.scripts.length) - shared;
  return main.form === other.form && differing <= Math.min(2, shared / 2) && shared > 0;
}

/** A migration that only the copy has got so far is still to be reviewed. */
function absorbCopy(main: Candidate, copy: Candidate): void {
  const ids = new Set(main.scripts.map(({ id }) => id));
  main.scripts.push(...copy.scripts.filter(({ id, kind }) => kind === 'migration' && !ids.has(id)));
  absorb(main, copy);
}

/** Whether a snapshot is of the database that these migrations work on. */
function describesSame(migrations: Candidate, snapshot: Candidate): boolean {
  const { tables, altered } = migrations.outline;
  const touched = new Set([...tables, ...altered]);
  const isBeside =
    sharedDepth(migrations.root, snapshot.root) >=
    folderOf(snapshot.root).replace(/^\.$/, '').split('/').filter(Boolean).length;
  const [covers, covered] = [share(touched, snapshot.outline.tables), share(snapshot.outline.tables, touched)];
  if (isBeside) return covers >= 0.3 || covered >= 0.5 || tables.size === 0 || migrations.form === 'code';
  // One table in common, far away, may be chance.
  const isTelling =
    covers * touched.size >= 2 || snapshot.tool === 'sqlc' || share(tables, snapshot.outline.tables) === 0;
  return Math.max(covers, covered) >= 0.8 && isTelling;
}

/** Migrations that take tables for granted can't build the database alone. */
function startsFromNothing(migrations: Candidate, snapshot: Candidate): boolean {
  const { tables, altered } = migrations.outline;
  const assumed = [...altered].some((name) => !tables.has(name) && snapshot.outline.tables.has(name));
  const made = share(snapshot.outline.tables, tables);
  const isPartlyCode = migrations.form === 'code' && (migrations.gaps.length > 0 || made < 0.9);
  const first = outlineOf(migrations.scripts.slice(0, 1).map(({ sql }) => sql));
  const startsMidway = first.tables.size === 0 && share(first.altered, snapshot.outline.tables) > 0;
  return !isPartlyCode && !startsMidway && made >= (assumed ? 0.9 : 0.5);
}

/** Marks the migrations whose work the snapshot holds. Those from the first that it lacks on are run after it. */
function asUpgrades(scripts: Script[], snapshot: Candidate): Script[] {
  const words = new Set(snapshot.scripts.flatMap(({ sql }) => sql.split('\n').flatMap(wordsOf)));
  const signs = scripts.map(({ sql }) => {
    const { created, dropped } = outlineOf([sql]);
    const [made, gone] = [
      [...created].filter((name) => !dropped.has(name)),
      [...dropped].filter((name) => !created.has(name)),
    ];
    const held = share(made.length > 0 ? made : gone, words);
    if (made.length > 0) return held === 1 ? 'held' : 'lacked';
    return gone.length === 0 ? 'unknown' : held === 0 ? 'held' : 'lacked';
  });
  const lastHeld = signs.lastIndexOf('held');
  const firstLacked = lastHeld < 0 ? 0 : signs.indexOf('lacked', lastHeld);
  return scripts.map((script, at) =>
    firstLacked >= 0 && at >= firstLacked ? script : { ...script, inSnapshot: true },
  );
}

/** Makes `migrations` the one candidate for the database that both describe. */
function mergeSnapshot(migrations: Candidate, snapshot: Candidate): void {
  const hasSnapshot = migrations.scripts.some(({ kind }) => kind === 'snapshot');
  if (hasSnapshot || startsFromNothing(migrations, snapshot)) {
    const isKnown = (name: string): boolean =>
      migrations.outline.tables.has(name) || name.startsWith('pg_') || Object.hasOwn(RUNNER_TABLES, name);
    const objects = [...snapshot.outline.tables].filter((name) => !isKnown(name));
    const reason = `no migration creates ${objects.slice(0, 3).join(', ')}, which the queries are written for`;
    const file = snapshot.scripts[0]?.file ?? snapshot.root;
    if (objects.length > 0 && snapshot.queryPaths.length > 0) migrations.gaps.push({ file, line: 1, objects, reason });
    if (!hasSnapshot && snapshot.scripts.every(({ file }) => DUMP.test(file))) migrations.dumps.push(snapshot.scripts);
    return absorb(migrations, snapshot);
  }
  // Of a migration that is partly code, the SQL alone would mislead.
  const partial = new Set(migrations.gaps.map(({ file }) => file));
  const upgrades = asUpgrades(
    migrations.scripts.filter(({ file }) => !partial.has(file)),
    snapshot,
  );
  const other = { ...migrations };
  const scripts = [
    ...snapshot.scripts,
    ...(migrations.form === 'code' && partial.size > 0
      ? upgrades.map((script) => ({ ...script, inSnapshot: true }))
      : upgrades),
  ];
  const outline = outlineOf(scripts.filter(({ inSnapshot }) => !inSnapshot).map(({ sql }) => sql));
  const tool = ['plain', 'code'].includes(other.tool) ? snapshot.tool : other.tool;
  const { form, traits, objections } = other;
  Object.assign(migrations, snapshot, { form, traits, objections, tool, scripts, outline });
  absorb(migrations, other);
}

/** Numbered files outside any migrations folder, which state what real migrations also build, are a snapshot. */
function asSnapshotIfRestating(candidate: Candidate, all: Candidate[]): Candidate {
  const { tool, form, root, dialect, outline, scripts } = candidate;
  if (tool !== 'plain' || form !== 'migrations' || /migrat/i.test(root)) return candidate;
  const restates = (other: Candidate): boolean =>
    other.dialect === dialect &&
    other.scripts.length > scripts.length &&
    share(outline.tables, other.outline.tables) >= 0.8;
  if (!all.some(restates)) return candidate;
  return { ...candidate, form: 'snapshot', scripts: scripts.map((script) => ({ ...script, kind: 'snapshot' })) };
}

/** One candidate for each database: copies are folded in, and so are snapshots that lie beside migrations. */
export function mergeCandidates(candidates: Candidate[]): Candidate[] {
  const rank = ({ form }: Candidate): number => ['migrations', 'code', 'snapshot'].indexOf(form);
  const size = ({ form, outline }: Candidate): number => (form === 'snapshot' ? outline.tables.size : 0);
  // The order rests on names where it can, so that base and head pick the same one of two copies.
  const ordered = candidates
    .map((candidate) => asSnapshotIfRestating(candidate, candidates))
    .sort(
      (a, b) => rank(a) - rank(b) || size(b) - size(a) || a.root.length - b.root.length || (a.root < b.root ? -1 : 1),
    );
  const merged: Candidate[] = [];
  for (const candidate of ordered) {
    const peers = merged.filter(({ dialect }) => dialect === candidate.dialect);
    const isInside = (peer: Candidate): boolean =>
      candidate.scripts.length > 0 &&
      candidate.scripts.every(({ file }) => peer.scripts.some((script) => script.file === file));
    const original = peers.find((peer) => isCopy(peer, candidate) || isInside(peer));
    const related =
      candidate.form === 'snapshot'
        ? peers.filter((peer) => peer.form !== 'snapshot' && describesSame(peer, candidate))
        : [];
    const migrations = nearestTo(candidate.root, related);
    if (original) absorbCopy(original, candidate);
    else if (migrations) mergeSnapshot(migrations, candidate);
    else merged.push(candidate);
  }
  return merged;
}
