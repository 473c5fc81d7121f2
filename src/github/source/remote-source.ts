import type { ChangedFile, ChangeSource } from '../../extract/change-source.js';
import type { Repository } from '../api/client.js';
import { nullIfMissing, nullIfRefused } from '../api/request-errors.js';
import type { BlobCache } from './blob-cache.js';
import { listPullFiles, type PullFile } from './pull-files.js';
import { RemoteTree } from './remote-tree.js';
import type { Revision } from './revision.js';

const MAX_LISTED_FILES = 3000;

export interface RemoteSource extends ChangeSource {
  files: PullFile[];
  /** Throws the first error that GitHub gave for a file, so that no verdict rests on a failed read. */
  throwIfFaulty(): void;
}

/** A fork's commits are read through the base repository, which holds them too. */
export async function openRemoteSource(
  repository: Repository,
  revision: Revision,
  cache: BlobCache,
): Promise<RemoteSource> {
  const { subject, title, labels, changedFiles } = revision;
  const [{ mergeBase, tip }, files] = await Promise.all([
    findMergeBase(repository, revision),
    subject.type === 'pull' ? listPullFiles(repository, subject.pull) : [],
  ]);
  const base = new RemoteTree(repository, mergeBase, cache);
  const head = new RemoteTree(repository, revision.head, cache);
  const target = tip === mergeBase ? undefined : new RemoteTree(repository, tip, cache);

  const changed = files.map(toChangedFile);
  const expected = changedFiles ?? 0;
  const isCut = files.length === 0 || files.length < expected || files.length >= MAX_LISTED_FILES;
  const unlisted = isCut ? await unlistedChanges(base, head, changed) : [];
  // GitHub may count a moved file as two.
  const found = files.length + unlisted.length + unlisted.filter(({ status }) => status === 'renamed').length;
  const incomplete = found < expected ? `GitHub listed only ${found} of the ${expected} changed files.` : undefined;
  const throwIfFaulty = (): void => {
    const fault = base.fault ?? head.fault ?? target?.fault;
    if (fault) throw fault;
  };
  return { title, labels, changed: [...changed, ...unlisted], base, head, target, incomplete, files, throwIfFaulty };
}

async function findMergeBase(
  { github, at }: Repository,
  revision: Revision,
): Promise<{ mergeBase: string; tip: string }> {
  const { base, baseBranch, head } = revision;
  if (baseBranch === null) return { mergeBase: base, tip: base };
  const compare = (from: string): ReturnType<typeof github.repos.compareCommitsWithBasehead> =>
    github.repos.compareCommitsWithBasehead({ ...at, basehead: `${from}...${head}`, per_page: 1 });

  const answer = (await nullIfRefused(compare(baseBranch))) ?? (await nullIfMissing(compare(base)));
  return { mergeBase: answer?.data.merge_base_commit.sha ?? base, tip: answer?.data.base_commit?.sha ?? base };
}

function toChangedFile({ filename: path, status, previous_filename: previousPath }: PullFile): ChangedFile {
  if (status === 'renamed' && previousPath) return { path, status, previousPath };
  if (status === 'added' || status === 'copied') return { path, status: 'added' };
  return { path, status: status === 'removed' ? 'removed' : 'modified' };
}

/** The two trees show every change, however many GitHub's own list leaves out. */
async function unlistedChanges(base: RemoteTree, head: RemoteTree, listed: ChangedFile[]): Promise<ChangedFile[]> {
  const [before, after] = await Promise.all([base.listing(), head.listing()]);
  const known = new Set(listed.flatMap(({ path, previousPath }) => [path, previousPath]));
  const differing = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => !known.has(path) && before.get(path)?.sha !== after.get(path)?.sha,
  );
  const gone = new Map(differing.filter((path) => !after.has(path)).map((path) => [before.get(path)!.sha, path]));

  const moved = new Set<string>();
  const present = differing
    .filter((path) => after.has(path))
    .map((path): ChangedFile => {
      if (before.has(path)) return { path, status: 'modified' };
      const previousPath = gone.get(after.get(path)!.sha);
      if (previousPath === undefined || moved.has(previousPath)) return { path, status: 'added' };
      moved.add(previousPath);
      return { path, status: 'renamed', previousPath };
    });
  const removed = differing.filter((path) => !after.has(path) && !moved.has(path));
  return [...present, ...removed.map((path): ChangedFile => ({ path, status: 'removed' }))];
}
