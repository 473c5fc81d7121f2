import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, expect, test } from '@jest/globals';
import type { ChangeSource } from '../../src/extract/change-source.js';
import { diskTree } from '../../src/extract/disk-tree.js';
import { openLocalGit, type LocalGitOptions } from '../../src/extract/git/local-git.js';
import { readText } from '../../src/extract/read-text.js';
import { findStatementChanges } from '../../src/extract/changes/statement-changes.js';

const scratch = mkdtempSync(join(tmpdir(), 'querydoc-git-'));
const opened: ChangeSource[] = [];
afterEach(() => Promise.all(opened.splice(0).map((source) => source.close?.())));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

function repository(branch = 'main') {
  const root = mkdtempSync(join(scratch, 'repo-'));
  const identity = ['-c', 'user.name=t', '-c', 'user.email=t@example.com', '-c', 'commit.gpgsign=false'];
  const git = (...args: string[]) => execFileSync('git', [...identity, ...args], { cwd: root, stdio: 'pipe' });
  const write = (files: Record<string, string>) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
  };
  const commit = (files: Record<string, string> = {}) => {
    write(files);
    git('add', '-A');
    git('commit', '-qm', 'change');
  };
  const open = async (options: Partial<LocalGitOptions> = {}) => {
    const source = await openLocalGit({ cwd: root, ...options });
    opened.push(source);
    return source;
  };
  git('init', '-qb', branch);
  return { root, git, write, commit, open };
}

test('a branch is read from its merge base, with the target when that has moved', async () => {
  const { git, commit, open } = repository();
  commit({ 'a.sql': 'SELECT 1', 'old name.sql': 'SELECT 2' });
  git('checkout', '-qb', 'topic');
  git('mv', 'old name.sql', 'größe é.sql');
  commit({ 'a.sql': 'SELECT 3' });
  expect((await open({ head: 'topic' })).target).toBeUndefined();
  git('checkout', '-q', 'main');
  commit({ 'later.sql': 'SELECT 4' });

  const source = await open({ head: 'topic' });
  expect(source.changed).toEqual([
    { path: 'a.sql', status: 'modified' },
    { path: 'größe é.sql', status: 'renamed', previousPath: 'old name.sql' },
  ]);
  const reads = [
    readText(source.base, 'a.sql'),
    readText(source.head, 'no such.sql'),
    readText(source.head, 'größe é.sql'),
  ];
  expect(await Promise.all(reads)).toEqual(['SELECT 1', null, 'SELECT 2']);
  expect(await source.target?.list()).toEqual(['a.sql', 'later.sql', 'old name.sql']);
});

test('the working tree has edits, untracked files and moves, from any subfolder', async () => {
  const { root, write, commit, open } = repository('master');
  commit({ '.gitignore': 'ignored.sql', 'db/a.sql': 'SELECT 1', 'gone.sql': 'SELECT 2', 'from.sql': 'SELECT 3' });
  write({ 'db/a.sql': 'SELECT 4', 'new.sql': 'SELECT 5', 'ignored.sql': 'SELECT 6' });
  rmSync(join(root, 'gone.sql'));
  renameSync(join(root, 'from.sql'), join(root, 'to.sql'));
  const source = await open({ cwd: join(root, 'db') });
  expect(source.changed).toEqual([
    { path: 'db/a.sql', status: 'modified' },
    { path: 'gone.sql', status: 'removed' },
    { path: 'new.sql', status: 'added' },
    { path: 'to.sql', status: 'renamed', previousPath: 'from.sql' },
  ]);
  expect(await source.head.list()).toEqual(['.gitignore', 'db/a.sql', 'new.sql', 'to.sql']);
});

test('before and at the first commit, everything is added', async () => {
  const { write, commit, open } = repository();
  write({ 'a.sql': 'SELECT 1' });
  expect((await open()).changed).toEqual([{ path: 'a.sql', status: 'added' }]);
  commit();
  expect((await open({ base: 'HEAD^', head: 'HEAD' })).changed).toEqual([{ path: 'a.sql', status: 'added' }]);
});

test('what cannot be compared is refused with the fix', async () => {
  const { root, git, commit, open } = repository('work');
  commit({ 'a.sql': 'SELECT 1' });
  commit({ 'a.sql': 'SELECT 2' });
  const refusal = (message: RegExp) => ({ name: 'UserError', message: expect.stringMatching(message) });
  await expect(open()).rejects.toMatchObject(refusal(/no default branch[^]*--base/));
  for (const base of ['nope', '', 'a\nb', '@{upstream}', `--output=${join(root, 'written')}`])
    await expect(open({ base })).rejects.toMatchObject(refusal(/fetch it/));
  expect(existsSync(join(root, 'written'))).toBe(false);
  await expect(open({ cwd: scratch })).rejects.toMatchObject(refusal(/not inside a git repository/));
  await expect(open({ cwd: join(scratch, 'absent') })).rejects.toMatchObject(refusal(/Cannot run git/));
  git('clone', '-q', '--depth=1', `file://${root}`, join(scratch, 'shallow'));
  await expect(open({ cwd: join(scratch, 'shallow'), base: 'HEAD^' })).rejects.toMatchObject(refusal(/--unshallow/));
  git('checkout', '-q', '--orphan', 'alone');
  commit();
  await expect(open({ base: 'work' })).rejects.toMatchObject(refusal(/no commit in common/));
});

test("no program from the repository's config runs", async () => {
  const { root, git, write, commit, open } = repository();
  commit({ '.gitattributes': '*.sql filter=x diff=x', 'a.sql': 'SELECT 1', 'b.sql': 'SELECT 2' });
  const marker = join(scratch, 'ran');
  const program = join(root, '.git/hooks/post-index-change');
  mkdirSync(dirname(program), { recursive: true });
  writeFileSync(program, `#!/bin/sh\ntouch ${marker}\n`, { mode: 0o755 });
  for (const key of ['filter.x.clean', 'filter.x.process', 'diff.x.textconv', 'diff.external', 'core.fsmonitor'])
    git('config', key, program);
  git('config', 'filter.x.required', 'true');
  write({ 'a.sql': 'SELECT 3' });
  utimesSync(join(root, 'b.sql'), 1, 1);
  expect((await open()).changed).toEqual([{ path: 'a.sql', status: 'modified' }]);
  expect(existsSync(marker)).toBe(false);
});

test('a link is followed inside the repository, and never out of it', async () => {
  const { root, write, commit, open } = repository();
  writeFileSync(join(scratch, 'outside.sql'), 'SELECT 0');
  write({ 'a.sql': 'SELECT 1' });
  const links = {
    'in.sql': 'a.sql',
    'out.sql': '../outside.sql',
    'git.sql': '.git/config',
    'loop.sql': 'loop.sql',
    up: scratch,
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path));
  commit();
  const source = await open();
  for (const tree of [source.base, source.head, diskTree(root)]) {
    for (const path of [
      'out.sql',
      'git.sql',
      'loop.sql',
      'up/outside.sql',
      '../outside.sql',
      join(scratch, 'outside.sql'),
    ])
      expect(await tree.bytes(path)).toBeNull();
    expect(await readText(tree, 'in.sql')).toBe('SELECT 1');
  }
  expect(await diskTree(root).list()).toEqual(['a.sql', 'in.sql']);
});

test('a large blob is read whole, and a file past the limit is named', async () => {
  const { root, write, commit, open } = repository();
  const large = 'é\n'.repeat(300_000);
  commit({ 'large.txt': large });
  write({ 'huge.sql': '' });
  truncateSync(join(root, 'huge.sql'), 300 * 1024 * 1024);
  const source = await open();
  expect(await readText(source.base, 'large.txt')).toBe(large);
  const { skipped } = await findStatementChanges(source, { reviews: () => true });
  expect(skipped).toMatchObject([{ file: 'huge.sql', reason: 'too_large' }]);
});
