import { UserError } from '../../schemas/user-error.js';
import type { Repository } from '../api/client.js';

/** The files of a commit, by path. A link's content is the path that it points to. */
export type Listing = Map<string, { sha: string; size: number; link?: boolean }>;

const SYMLINK_MODE = '120000';
const FOLDER_LIMIT = 1000;

/** A tree too large for one answer is read one folder at a time. */
export async function listTree(
  repository: Repository,
  sha: string,
  prefix = '',
  into: Listing = new Map(),
): Promise<Listing> {
  const { github, at } = repository;
  const whole = (await github.git.getTree({ ...at, tree_sha: sha, recursive: '1' })).data;
  const { tree, truncated } = whole.truncated ? (await github.git.getTree({ ...at, tree_sha: sha })).data : whole;
  if (truncated) throw tooManyFiles(prefix);

  for (const entry of tree) {
    const path = prefix + entry.path;
    if (entry.type === 'blob')
      into.set(path, { sha: entry.sha, size: entry.size ?? 0, link: entry.mode === SYMLINK_MODE });
    if (entry.type === 'tree' && whole.truncated) await listTree(repository, entry.sha, `${path}/`, into);
  }
  return into;
}

/** The slowest way, with a call for each folder. */
export async function listContents(
  repository: Repository,
  ref: string,
  path = '',
  into: Listing = new Map(),
): Promise<Listing> {
  const { data } = await repository.github.repos.getContent({ ...repository.at, path, ref });
  const entries = Array.isArray(data) ? data : [];
  if (entries.length >= FOLDER_LIMIT) throw tooManyFiles(path);
  for (const entry of entries) {
    if (entry.type === 'file') into.set(entry.path, { sha: entry.sha, size: entry.size });
    if (entry.type === 'dir') await listContents(repository, ref, entry.path, into);
  }
  return into;
}

function tooManyFiles(folder: string): UserError {
  return new UserError(
    `GitHub's API can't list all the files in ${folder || 'the top folder'}.`,
    'Review this repository with the querydoc Action, which reads a checkout.',
  );
}
