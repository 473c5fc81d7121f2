import { UserError } from '../../schemas/user-error.js';
import type { ObjectReader } from './object-reader.js';
import { tryGit } from './run-git.js';

export interface Repository {
  root: string;
  shallow: boolean;
  objects: ObjectReader;
}

/** Commit ids. Null stands for the nothing that comes before a first commit. */
export interface Revisions {
  mergeBase: string | null;
  target: string | null;
  head: string | null;
}

const BRANCH_NAMES = ['main', 'master', 'trunk', 'develop'];
const DEFAULT_BRANCHES = [
  ...['HEAD', ...BRANCH_NAMES].map((name) => `refs/remotes/origin/${name}`),
  ...BRANCH_NAMES.map((name) => `refs/heads/${name}`),
];
const UNSHALLOW = 'Fetch the history with `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout.';

async function commitOf({ objects }: Repository, ref: string): Promise<string | null> {
  return (await objects.read(`${ref}^{commit}`))?.id ?? null;
}

async function firstCommitOf(repository: Repository, refs: string[]): Promise<string | null> {
  return (await Promise.all(refs.map((ref) => commitOf(repository, ref)))).find(Boolean) ?? null;
}

async function namedCommit(repository: Repository, flag: string, ref: string): Promise<string | null> {
  // A CI checkout often has the branch only as `origin/NAME`.
  const commit = (await commitOf(repository, ref)) ?? (await commitOf(repository, `refs/remotes/origin/${ref}`));
  if (commit) return commit;
  const child = flag === '--base' && !repository.shallow ? /^(.+)[~^]1?$/.exec(ref)?.[1] : undefined;
  if (child && (await commitOf(repository, child))) return null;
  throw new UserError(
    `${flag} ${JSON.stringify(ref)} is not a branch, tag or commit of this ${repository.shallow ? 'shallow clone' : 'repository'}.`,
    repository.shallow ? UNSHALLOW : 'Check the name with `git branch --all`, or fetch it first.',
  );
}

async function defaultBranch(repository: Repository): Promise<string> {
  const commit = await firstCommitOf(repository, DEFAULT_BRANCHES);
  if (commit) return commit;
  throw new UserError(
    `Found no default branch: there is no origin/HEAD, ${BRANCH_NAMES.join(', ')}.`,
    `Name the branch to compare with, as in \`--base release\`.${repository.shallow ? ` ${UNSHALLOW}` : ''}`,
  );
}

export async function findRevisions(repository: Repository, baseRef?: string, headRef?: string): Promise<Revisions> {
  const head = await (headRef === undefined
    ? commitOf(repository, 'HEAD')
    : namedCommit(repository, '--head', headRef));
  const target =
    baseRef === undefined
      ? head && (await defaultBranch(repository))
      : await namedCommit(repository, '--base', baseRef);
  if (!head || !target || head === target) return { mergeBase: target, target, head };
  const { ok, stdout } = await tryGit(repository.root, ['merge-base', target, head]);
  if (ok) return { mergeBase: stdout.trim(), target, head };
  throw new UserError(
    `${baseRef ?? 'The default branch'} and ${headRef ?? 'HEAD'} have no commit in common${repository.shallow ? ' in this shallow clone' : ''}.`,
    repository.shallow ? UNSHALLOW : 'Give --base the branch that this one was made from.',
  );
}
