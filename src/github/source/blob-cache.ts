/** File contents by repository and git id. What was used longest ago goes first. */
export class BlobCache {
  private readonly blobs = new Map<string, Uint8Array>();
  private bytes = 0;

  constructor(readonly maxBytes = 256 * 1024 * 1024) {}

  get(at: { owner: string; repo: string }, sha: string): Uint8Array | undefined {
    const key = `${at.owner}/${at.repo}/${sha}`;
    const blob = this.blobs.get(key);
    if (blob && this.blobs.delete(key)) this.blobs.set(key, blob);
    return blob;
  }

  set(at: { owner: string; repo: string }, sha: string, blob: Uint8Array): void {
    if (blob.length > this.maxBytes / 2 || this.get(at, sha)) return;
    this.blobs.set(`${at.owner}/${at.repo}/${sha}`, blob);
    this.bytes += weightOf(blob);
    for (const [key, oldest] of this.blobs) {
      if (this.bytes <= this.maxBytes) break;
      this.blobs.delete(key);
      this.bytes -= weightOf(oldest);
    }
  }
}

// The key and the entry count too, or tiny files would escape the bound.
function weightOf(blob: Uint8Array): number {
  return blob.length + 256;
}
