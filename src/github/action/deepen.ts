import { type GitSettings, tryGit } from '../../extract/git/run-git.js';
import { UserError } from '../../schemas/user-error.js';
import type { Revision } from '../source/revision.js';

const DEPTHS = ['--depth=50', '--depth=1000', '--unshallow'];
const TARGET_REF = 'refs/querydoc/target';

/**
 * Fetches until the head and its merge base are there, and gives the commit to review against. The default checkout
 * is one commit deep, and is a test merge whose line numbers are not the head's.
 */
export async function fetchRange(cwd: string, revision: Revision, env: NodeJS.ProcessEnv): Promise<string> {
  const { head, baseBranch, subject } = revision;
  const git = (...args: string[]): ReturnType<typeof tryGit> => tryGit(cwd, args, credentials(env));
  const shallow = await git('rev-parse', '--is-shallow-repository');
  if (!shallow.ok)
    throw new UserError(
      `${cwd} is not a git checkout: ${shallow.stderr.split('\n')[0]}`,
      'Run actions/checkout before the querydoc Action, with git installed, and name its folder as `path`.',
    );

  let failure = '';
  for (const depth of shallow.stdout.trim() === 'true' ? DEPTHS : [null]) {
    const fetch = async (refspec: string): Promise<boolean> => {
      const stillShallow = (await git('rev-parse', '--is-shallow-repository')).stdout.trim() === 'true';
      const { ok, stderr } = await git(
        'fetch',
        '--no-tags',
        '--no-recurse-submodules',
        ...(depth && stillShallow ? [depth] : []),
        'origin',
        refspec,
      );
      if (!ok) failure = stderr.trim().split('\n').at(-1) ?? '';
      return ok;
    };
    if (!(await fetch(head)) && subject.type === 'pull') await fetch(`refs/pull/${subject.pull}/head`);
    // The event's base commit can lag behind the branch.
    const hasBranch = baseBranch !== null && (await fetch(`+refs/heads/${baseBranch}:${TARGET_REF}`));
    if (!hasBranch) await fetch(revision.base);

    const base =
      hasBranch && !(await git('merge-base', '--is-ancestor', head, TARGET_REF)).ok ? TARGET_REF : revision.base;
    if ((await git('merge-base', base, head)).ok) return base;
  }
  throw new UserError(
    `The pull request's merge base could not be fetched. ${failure}`.trim(),
    'Give the job `contents: read`, or check out with `fetch-depth: 0`.',
  );
}

/** Works with `persist-credentials: false`. The empty value drops the checkout's own header, as two are refused. */
function credentials({
  GITHUB_TOKEN: token,
  GITHUB_SERVER_URL: server = 'https://github.com',
}: NodeJS.ProcessEnv): GitSettings {
  if (!token) return [];
  const key = `http.${server}/.extraheader`;
  return [
    [key, ''],
    [key, `AUTHORIZATION: basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`],
  ];
}
