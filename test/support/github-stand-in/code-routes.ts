import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { blobId, type Commit, type Repo } from './model.js';
import { found, page, type Route } from './route.js';

const MAX_INLINE_CONTENT = 1024 * 1024;

/** A folder's id is `<commit>-<its path in hex>`. */
function entries(repo: Repo, commit: Commit, folder: string, recursive: boolean) {
  const listed = new Map<string, object>();
  for (const [whole, content] of commit.files) {
    if (!whole.startsWith(folder)) continue;
    const parts = whole.slice(folder.length).split('/');
    for (let depth = 1; depth <= (recursive ? parts.length : 1); depth++) {
      const path = parts.slice(0, depth).join('/');
      const tree = {
        type: 'tree',
        mode: '040000',
        sha: `${commit.sha}-${Buffer.from(`${folder}${path}/`).toString('hex')}`,
      };
      const mode = repo.symlinks.has(whole) ? '120000' : '100644';
      listed.set(path, {
        path,
        ...(depth < parts.length ? tree : { type: 'blob', mode, sha: blobId(content), size: content.length }),
      });
    }
  }
  return [...listed.values()] as { path: string; type: string; sha: string; size?: number }[];
}

export function tarball(repo: Repo, commit: Commit) {
  const blocks = [...commit.files].flatMap(([path, content]) => {
    if (repo.exportIgnored.has(path) || repo.symlinks.has(path)) return [];
    const header = Buffer.alloc(512);
    new Header({
      path: `${repo.owner}-${commit.sha.slice(0, 7)}/${path}`,
      size: content.length,
      type: 'File',
      mode: 0o644,
    }).encode(header);
    return [header, content, Buffer.alloc(-content.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

export const codeRoutes: Route[] = [
  { op: 'pulls/get', at: 'GET /pulls/#', needs: ['pull_requests'], answer: ({ pull }) => ({ body: pull }) },
  {
    op: 'pulls/list-files',
    at: 'GET /pulls/#/files',
    needs: ['pull_requests'],
    answer: ({ repo, pull, url }) =>
      page(
        url,
        pull
          .diff()
          .slice(0, repo.maxListedFiles)
          .map(({ filename, status, patch }) => ({ filename, status, patch })),
      ),
  },
  {
    op: 'repos/compare-commits',
    at: 'GET /compare/(.+)\\.\\.\\.(.+)',
    needs: ['contents'],
    answer({ repo, params }) {
      const [base, head] = params.map((ref) => found(repo.resolve(ref)));
      return {
        body: { base_commit: { sha: base!.sha }, merge_base_commit: { sha: repo.mergeBase(base!, head!).sha } },
      };
    },
  },
  {
    op: 'git/get-tree',
    at: 'GET /git/trees/(\\w+)-?(\\w*)',
    needs: ['contents'],
    answer({ repo, params: [sha, folder], url }) {
      const tree = entries(
        repo,
        found(repo.resolve(sha!)),
        Buffer.from(folder!, 'hex').toString(),
        url.searchParams.has('recursive'),
      );
      return { body: { sha, tree: tree.slice(0, repo.maxTreeEntries), truncated: tree.length > repo.maxTreeEntries } };
    },
  },
  {
    op: 'git/get-blob',
    at: 'GET /git/blobs/(\\w+)',
    needs: ['contents'],
    answer({ repo, params: [sha] }) {
      const all = new Set([...repo.commits.values()].flatMap(({ files }) => [...files.values()]));
      const content = found([...all].find((one) => blobId(one) === sha));
      return { body: { sha, encoding: 'base64', content: content.toString('base64').replace(/.{60}/g, '$&\n') } };
    },
  },
  {
    op: 'repos/get-content',
    at: 'GET /contents/?(.*)',
    needs: ['contents'],
    answer({ repo, params: [path = ''], url, accept }) {
      const commit = found(repo.resolve(url.searchParams.get('ref') ?? 'main'));
      const content = commit.files.get(path);
      if (content && accept.includes('raw')) return { body: content };
      if (content) {
        const inline = content.length > MAX_INLINE_CONTENT ? '' : content.toString('base64');
        return {
          body: { type: 'file', path, size: content.length, encoding: inline ? 'base64' : 'none', content: inline },
        };
      }
      const folder = path && `${path}/`;
      const listed = entries(repo, commit, folder, false);
      found(listed[0]);
      return {
        body: listed
          .slice(0, 1000)
          .map((one) => ({ ...one, path: folder + one.path, type: one.type === 'tree' ? 'dir' : 'file' })),
      };
    },
  },
  {
    op: 'repos/download-tarball',
    at: 'GET /tarball/(.+)',
    needs: ['contents'],
    answer: ({ repo, params: [ref], url }) => ({
      status: 302,
      headers: { location: `${url.origin}/codeload/${repo.owner}/${repo.name}/${found(repo.resolve(ref!)).sha}` },
      body: Buffer.alloc(0),
    }),
  },
  {
    op: 'repos/get-collaborator-permission-level',
    at: 'GET /collaborators/([^/]+)/permission',
    needs: ['metadata'],
    answer: ({ repo, params: [login] }) => ({ body: { permission: repo.permissions[login!] ?? 'none' } }),
  },
];
