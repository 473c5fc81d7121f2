import { UserError } from '../../schemas/user-error.js';
import type { ChangedFile, ChangeSource, FileTree } from '../change-source.js';
import { diffFiles, withUntracked } from './changed-files.js';
import { commitTree, untrackedFiles, workingTree } from './git-trees.js';
import { ObjectReader } from './object-reader.js';
import { findRevisions, type Repository, type Revisions } from './revisions.js';
import { tryGit, withoutFilters } from './run-git.js';

export interface LocalGitOptions {
  /** Any folder of the repository. */
  cwd: string;
  /** The default branch when left out. */
  base?: string;
  /** The working tree when left out. */
  head?: string;
  title?: string;
}

type Head = Pick<ChangeSource, 'head' | 'changed'>;

async function findRepository(cwd: string, needsWorkTree: boolean): Promise<Repository> {
  const { ok, stdout, stderr } = await tryGit(cwd, ['rev-parse', '--is-shallow-repository', '--show-toplevel']);
  const [shallow, root] = stdout.split('\n');
  const isBare = !ok && Boolean(shallow);
  if (isBare && needsWorkTree)
    throw new UserError('This repository has no working tree to review.', 'Name a commit with --head.');
  if (!ok && stderr.includes('not a git repository'))
    throw new UserError(
      `${cwd} is not inside a git repository.`,
      'Run this in a repository, or review files with `querydoc check FILE...`.',
    );
  if (!ok && !isBare) throw new UserError(`git cannot open the repository at ${cwd}.`, stderr.trim());
  return { root: root || cwd, shallow: shallow === 'true', objects: new ObjectReader(root || cwd) };
}

async function allAdded(head: FileTree): Promise<ChangedFile[]> {
  return (await head.list()).map((path) => ({ path, status: 'added' }));
}

async function committedHead(repository: Repository, revisions: Revisions): Promise<Head> {
  const head = commitTree(repository, revisions.head);
  if (!revisions.mergeBase || !revisions.head) return { head, changed: await allAdded(head) };
  return { head, changed: await diffFiles(repository.root, [revisions.mergeBase, revisions.head]) };
}

async function workingHead({ root }: Repository, { mergeBase }: Revisions, base: FileTree): Promise<Head> {
  const [untracked, tracked] = await Promise.all([
    untrackedFiles(root),
    mergeBase ? withoutFilters(root).then((settings) => diffFiles(root, [mergeBase], settings)) : [],
  ]);
  const removed = tracked.filter(({ status }) => status === 'removed').map(({ path }) => path);
  const head = workingTree(root, untracked, removed);
  return { head, changed: await (mergeBase ? withUntracked(tracked, untracked, { base, head }) : allAdded(head)) };
}

/** The change from the merge base of `base` and `head` to `head`. Paths start at `root`, the repository's top. */
export async function openLocalGit(options: LocalGitOptions): Promise<ChangeSource & { root: string }> {
  const isWorkingTree = options.head === undefined;
  const repository = await findRepository(options.cwd, isWorkingTree);
  try {
    const revisions = await findRevisions(repository, options.base, options.head);
    const base = commitTree(repository, revisions.mergeBase);
    return {
      root: repository.root,
      title: options.title ?? '',
      labels: [],
      base,
      ...(await (isWorkingTree ? workingHead(repository, revisions, base) : committedHead(repository, revisions))),
      ...(revisions.target !== revisions.mergeBase && { target: commitTree(repository, revisions.target) }),
      close: async () => repository.objects.close(),
    };
  } catch (error) {
    repository.objects.close();
    throw error;
  }
}
