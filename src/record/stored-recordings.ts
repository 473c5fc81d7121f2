import { readFile, writeFile } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { DiskCache } from '../clone-provisioning/engines/resources/disk-cache.js';

/** Raise it when the same commands would give another recording. */
const FORMAT = 1;

/** The value stored under `key`, or else what `make` gives, which is stored if `keeps` it. */
export async function storedOrRecorded<T>(
  key: unknown[],
  make: () => Promise<T>,
  keeps: (made: T) => boolean,
): Promise<T> {
  const cache = new DiskCache('recordings');
  const name = JSON.stringify([FORMAT, ...key]);
  const read = async (): Promise<T> => JSON.parse(gunzipSync(await readFile(cache.pathOf(name))).toString()) as T;
  try {
    const stored = cache.touch(name) ? await read().catch(() => null) : null;
    if (stored) return stored;
    const made = await make();
    if (keeps(made)) await cache.store(name, (path) => writeFile(path, gzipSync(JSON.stringify(made)))).catch(() => {});
    return made;
  } finally {
    cache.close();
  }
}
