import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DiskCache } from '../../../src/clone-provisioning/engines/resources/disk-cache.js';
import { readImage, readLabel, writeImage } from '../../../src/clone-provisioning/engines/postgres/pglite/image.js';
import { frame, FrameReader } from '../../../src/clone-provisioning/engines/postgres/wire/frames.js';
import { withVariable } from './answers.js';

const folder = mkdtempSync(join(tmpdir(), 'querydoc-cache-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const write = async (path: string) => writeFileSync(path, 'bytes');

test('an image gives back its files over any base, and any changed byte is noticed', () => {
  const runs = fc.array(fc.tuple(fc.nat(2), fc.constantFrom(1, 4096, 8192)), { maxLength: 4 });
  const bytes = runs.map((all) => Buffer.concat(all.map(([fill, length]) => Buffer.alloc(length, fill))));
  const files = fc
    .dictionary(fc.constantFrom('a', 'b', 'c'), fc.option(bytes))
    .map((all) => new Map(Object.entries(all)));
  const plain = (all: Map<string, Uint8Array | null>) =>
    Object.fromEntries([...all].map(([name, each]) => [name, each && Buffer.from(each).toString('hex')]));
  const path = join(folder, 'image');
  fc.assert(
    fc.property(files, files, fc.nat(), (base, changed, at) => {
      writeImage(path, changed, base, 'label');
      expect([readLabel(path), plain(readImage(path, base))]).toEqual(['label', plain(changed)]);
      const stored = readFileSync(path);
      stored[at % stored.length]! ^= 1;
      writeFileSync(path, stored);
      expect(readLabel(path)).toBeNull();
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('messages are the same wherever the stream is cut', () => {
  fc.assert(
    fc.property(fc.array(fc.string()), fc.integer({ min: 1, max: 20 }), (bodies, size) => {
      const read: string[] = [];
      const reader = new FrameReader((_, data, start, end) => read.push(data.toString('utf8', start, end)));
      const stream = Buffer.concat(bodies.map((body) => frame('D', body)));
      for (let at = 0; at < stream.length; at += size) reader.push(stream.subarray(at, at + size));
      expect(read).toEqual(bodies);
    }),
    { seed: 1 },
  );
});

test('the cache drops old files, and keeps no part of a failed one', () =>
  withVariable('QUERYDOC_HOME', join(folder, 'home'), async () => {
    const cache = new DiskCache('files');
    await write(cache.pathOf('old'));
    utimesSync(cache.pathOf('old'), 0, 0);
    await expect(
      cache.store('failed', (path) => write(path).then(() => Promise.reject(new Error('full')))),
    ).rejects.toThrow('full');
    await cache.store('new', write);
    expect([cache.touch('old'), cache.touch('new'), readdirSync(dirname(cache.pathOf('new'))).length]).toEqual([
      false,
      true,
      1,
    ]);
  }));

test('an unwritable home gives a cache that lasts until it is closed', async () => {
  await write(join(folder, 'a file'));
  const cache = await withVariable('QUERYDOC_HOME', join(folder, 'a file'), async () => new DiskCache('files'));
  await cache.store('key', write);
  expect(cache.touch('key')).toBe(true);
  cache.close();
  expect(existsSync(cache.pathOf('key'))).toBe(false);
});
