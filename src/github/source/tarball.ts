import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import type { Repository } from '../api/client.js';
import { blobKey, type BlobCache } from './blob-cache.js';
import type { Listing } from './listing.js';

const MAX_CACHED_FILE = 1024 * 1024;

/**
 * Lists a commit from its tarball and caches the small files that are `wanted`. Nothing is written to disk.
 * Files are cached under the id of their content, so one that the export altered is never taken for the original.
 */
export async function readTarball(
  { github, at }: Repository,
  ref: string,
  cache: BlobCache,
  wanted: (path: string) => boolean,
): Promise<Listing> {
  const { Parser } = await import('tar');
  const { data } = await github.repos.downloadTarballArchive({
    ...at,
    ref,
    request: { parseSuccessResponseBody: false },
  });
  const listing: Listing = new Map();
  let room = cache.maxEntrySize;

  const parser = new Parser({
    strict: true,
    filter: (_path, entry) => 'type' in entry && entry.type === 'File',
    onReadEntry(entry) {
      const path = entry.path.slice(entry.path.indexOf('/') + 1);
      const keep = entry.size <= Math.min(MAX_CACHED_FILE, room) && wanted(path);
      if (keep) room -= entry.size;
      const id = createHash('sha1').update(`blob ${entry.size}\0`);
      const chunks: Buffer[] = [];
      entry.on('data', (chunk: Buffer) => {
        id.update(chunk);
        if (keep) chunks.push(chunk);
      });
      entry.on('end', () => {
        const sha = id.digest('hex');
        listing.set(path, { sha, size: entry.size });
        if (keep) cache.set(blobKey(at, sha), Buffer.concat(chunks));
      });
    },
  });

  const body = Readable.fromWeb(data as ReadableStream);
  try {
    await new Promise((resolve, reject) =>
      body.on('error', reject).pipe(parser).on('error', reject).on('end', resolve),
    );
  } finally {
    body.destroy();
  }
  return listing;
}
