import { LRUCache } from 'lru-cache';

/** File contents by `blobKey`. */
export type BlobCache = LRUCache<string, Uint8Array>;

export function blobKey(at: { owner: string; repo: string }, sha: string): string {
  return `${at.owner}/${at.repo}/${sha}`;
}

export function newBlobCache(maxSize = 256 * 1024 * 1024): BlobCache {
  // The key and the entry count too, or tiny files would escape the bound.
  return new LRUCache({ maxSize, maxEntrySize: maxSize / 2, sizeCalculation: (blob) => blob.length + 256 });
}
