import { createHash, randomBytes } from 'node:crypto';
import { structuredPatch } from 'diff';

export type Files = Record<string, string | Buffer>;
export type Edits = Record<string, string | Buffer | null>;
export type Json = Record<string, any>;

export interface Commit {
  sha: string;
  parents: Commit[];
  files: Map<string, Buffer>;
}

let lastId = 1000;
export const nextId = () => ++lastId;
export const blobId = (content: Buffer) =>
  createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex');
export const userNamed = (login: string) => ({ login, type: login.endsWith('[bot]') ? 'Bot' : 'User' });

const MAX_PATCH_LINES = 2000;

export class Repo {
  readonly commits = new Map<string, Commit>();
  readonly branches = new Map<string, Commit>();
  readonly pulls: Pull[] = [];
  readonly checkRuns: Json[] = [];
  readonly permissions: Record<string, string> = { author: 'write', reviewer: 'write', owner: 'admin', reader: 'read' };
  readonly symlinks = new Set<string>();
  readonly exportIgnored = new Set<string>();
  maxTreeEntries = 100_000;
  maxListedFiles = 3000;

  constructor(
    readonly owner: string,
    readonly name: string,
    readonly installation: number,
    files: Files,
    sha?: string,
  ) {
    this.branches.set('main', this.commit([], files, sha));
  }

  commit(parents: Commit[], edits: Edits, sha = randomBytes(20).toString('hex')) {
    const files = new Map(parents[0]?.files);
    for (const [path, content] of Object.entries(edits)) {
      if (content === null) files.delete(path);
      else files.set(path, Buffer.from(content));
    }
    this.commits.set(sha, { sha, parents, files });
    return this.commits.get(sha)!;
  }

  pushTo(branch: string, edits: Edits) {
    this.branches.set(branch, this.commit([this.branches.get(branch) ?? this.branches.get('main')!], edits));
    return this.branches.get(branch)!;
  }

  resolve(ref: string) {
    return this.commits.get(ref) ?? this.branches.get(ref);
  }

  mergeBase(a: Commit, b: Commit) {
    const history = (tip: Commit) => {
      const seen = new Set([tip]);
      for (const commit of seen) commit.parents.forEach((parent) => seen.add(parent));
      return seen;
    };
    const ours = history(a);
    return [...history(b)].find((commit) => ours.has(commit))!;
  }

  openPull(edits: Edits, { title = 'Change things', sha = undefined as string | undefined, fork = false } = {}) {
    const pull = new Pull(
      this,
      this.pulls.length + 1,
      this.commit([this.branches.get('main')!], edits, sha),
      title,
      fork,
    );
    this.pulls.push(pull);
    return pull;
  }
}

export class Pull {
  state = 'open';
  locked = false;
  author = 'author';
  baseBranch = 'main';
  labels: string[] = [];
  /** As on GitHub, a snapshot that doesn't follow the branch. */
  baseSha: string;
  before = '';
  readonly reviews: Json[] = [];
  readonly inline: Json[] = [];
  readonly comments: Json[] = [];

  constructor(
    readonly repo: Repo,
    readonly number: number,
    public head: Commit,
    public title: string,
    readonly fork: boolean,
  ) {
    this.baseSha = repo.branches.get('main')!.sha;
  }

  push(edits: Edits, sha?: string) {
    return this.forcePush(this.repo.commit([this.head], edits, sha));
  }

  forcePush(commit: Commit) {
    this.before = this.head.sha;
    return (this.head = commit);
  }

  comment(login: string, body: string, thread?: Json) {
    const comment = { id: nextId(), user: userNamed(login), body, reactions: [] as string[] };
    if (thread) this.inline.push({ ...comment, in_reply_to_id: thread.id, path: thread.path, line: thread.line });
    else this.comments.push(comment);
    return (thread ? this.inline : this.comments).at(-1)!;
  }

  get checkRuns() {
    return this.repo.checkRuns.filter((run) => run.external_id?.startsWith(`${this.number}:`));
  }

  /** With three lines of context, and no patch for a binary file or a large diff. */
  diff(head = this.head) {
    const base = this.repo.mergeBase(this.repo.branches.get(this.baseBranch)!, head);
    return [...new Set([...base.files.keys(), ...head.files.keys()])].sort().flatMap((filename) => {
      const [before, after] = [base.files.get(filename), head.files.get(filename)];
      if (before && after?.equals(before)) return [];
      const { hunks } = structuredPatch('', '', String(before ?? ''), String(after ?? ''), '', '', { context: 3 });
      const lines = hunks.flatMap((hunk) => [
        `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
        ...hunk.lines,
      ]);
      const shown = lines.length <= MAX_PATCH_LINES && !after?.includes(0);
      const status = !before ? 'added' : after ? 'modified' : 'removed';
      return [{ filename, status, patch: shown ? lines.join('\n') : undefined, hunks: shown ? hunks : [] }];
    });
  }

  toJSON() {
    const { number, state, title, locked } = this;
    return {
      number,
      state,
      title,
      locked,
      user: userNamed(this.author),
      labels: this.labels.map((name) => ({ name })),
      head: { sha: this.head.sha, ref: 'topic', repo: { fork: this.fork } },
      base: { sha: this.baseSha, ref: this.baseBranch },
      changed_files: this.diff().length,
    };
  }
}
