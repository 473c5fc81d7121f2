import { posix } from 'node:path';
import { mayDefineSchema } from '../../discovery/scripts/schema-paths.js';
import type { FileTree } from '../../extract/change-source.js';
import { mayHoldSql } from '../../extract/files/sql-paths.js';
import { UserError } from '../../schemas/user-error.js';
import type { Repository } from '../api/client.js';
import { isRefusal, nullIfMissing, RateLimited } from '../api/request-errors.js';
import { blobKey, type BlobCache } from './blob-cache.js';
import { listContents, type Listing, listTree } from './listing.js';
import { readTarball } from './tarball.js';

const MAX_FILE_BYTES = 100 * 1024 * 1024;
const MAX_TARBALL_BYTES = 1024 * 1024 * 1024;
/** After this many single downloads, one tarball is cheaper than going on. */
const BLOBS_BEFORE_TARBALL = 12;
/** Or one review could use up the installation's hourly calls, and never end. */
const MAX_DOWNLOADS = 1500;
const PARALLEL_DOWNLOADS = 6;
const MAX_LINK_HOPS = 8;

/** The files of one commit, read from GitHub when first asked for. */
export class RemoteTree implements FileTree {
  /** The first read that GitHub failed. A reader may have taken that for a missing file. */
  fault: unknown;
  private listed?: Promise<Listing>;
  private tarball?: Promise<Listing | null>;
  private misses = 0;
  private downloads = 0;
  private readonly lanes = Array.from({ length: PARALLEL_DOWNLOADS }, (): Promise<unknown> => Promise.resolve());

  constructor(
    private readonly repository: Repository,
    private readonly commit: string,
    private readonly cache: BlobCache,
  ) {}

  listing(): Promise<Listing> {
    return (this.listed ??= this.noting(this.fetchListing()));
  }

  async list(): Promise<string[]> {
    return [...(await this.listing()).keys()].sort();
  }

  /** Links are followed while they stay in the repository, as in a local review. */
  async bytes(path: string): Promise<Uint8Array | null> {
    const listing = await this.listing();
    for (let hops = 0; hops < MAX_LINK_HOPS; hops++) {
      const content = await this.noting(this.read(path));
      if (!content || !listing.get(path)?.link) return content;
      const target = Buffer.from(content).toString();
      if (posix.isAbsolute(target)) break;
      path = posix.join(posix.dirname(path), target);
    }
    return null;
  }

  private async noting<T>(read: Promise<T>): Promise<T> {
    try {
      return await read;
    } catch (error) {
      if (!(error instanceof UserError)) this.fault ??= error;
      throw error;
    }
  }

  private async read(path: string): Promise<Uint8Array | null> {
    const listing = await this.listing();
    const entry = listing.get(path);
    if (!entry) return null;
    if (entry.size > MAX_FILE_BYTES) {
      throw new UserError(`${path} is over GitHub's limit of 100 MB.`, 'Compress it, or use a smaller sample.');
    }
    const cached = (): Uint8Array | undefined => this.cache.get(blobKey(this.repository.at, entry.sha));
    if (cached()) return cached()!;

    const isTime = this.misses++ === BLOBS_BEFORE_TARBALL;
    if (isTime && totalSize(listing) <= MAX_TARBALL_BYTES) this.tarball ??= this.fetchTarball();
    await this.tarball;
    if (cached()) return cached()!;

    if (++this.downloads > MAX_DOWNLOADS) {
      throw new UserError(
        `${path} is past the App's limit of ${MAX_DOWNLOADS} single downloads in one review.`,
        'Narrow the review with `include` in .querydoc.yml, or use the Action.',
      );
    }
    const lane = this.downloads % PARALLEL_DOWNLOADS;
    const download = this.lanes[lane]!.then(() => cached() ?? this.download(path, entry.sha));
    this.lanes[lane] = download;
    return download;
  }

  private async fetchListing(): Promise<Listing> {
    return (
      (await nullIfMissing(listTree(this.repository, this.commit))) ??
      (await (this.tarball ??= this.fetchTarball())) ??
      listContents(this.repository, this.commit)
    );
  }

  /** The tarball only saves calls, so the review goes on without it. */
  private async fetchTarball(): Promise<Listing | null> {
    try {
      return await readTarball(
        this.repository,
        this.commit,
        this.cache,
        (path) => mayHoldSql(path) || mayDefineSchema(path),
      );
    } catch (error) {
      if (error instanceof RateLimited) throw error;
      return null;
    }
  }

  private async download(path: string, sha: string): Promise<Uint8Array> {
    const { github, at } = this.repository;
    const content = await github.git.getBlob({ ...at, file_sha: sha }).then(
      ({ data }) => Buffer.from(data.content, data.encoding === 'base64' ? 'base64' : 'utf8'),
      (error: unknown) => (isRefusal(error) ? this.downloadContents(path) : Promise.reject(error)),
    );
    this.cache.set(blobKey(at, sha), content);
    return content;
  }

  private async downloadContents(path: string): Promise<Uint8Array> {
    const { github, at } = this.repository;
    const file = { ...at, path, ref: this.commit };
    const { data } = await github.repos.getContent(file);
    if ('content' in data && (data.content || data.size === 0)) return Buffer.from(data.content, 'base64');
    // Past 1 MB the content comes only with the raw media type.
    const raw = await github.repos.getContent({
      ...file,
      mediaType: { format: 'raw' },
      request: { parseSuccessResponseBody: false },
    });
    return new Uint8Array(await new Response(raw.data as unknown as ReadableStream).arrayBuffer());
  }
}

function totalSize(listing: Listing): number {
  return [...listing.values()].reduce((sum, { size }) => sum + size, 0);
}
