import { readdirSync } from 'node:fs';
import type { Language } from '../../src/extract/source/language.js';
import { SIGNS } from '../../src/sql/dialects/recognise.js';

const LANGUAGES = new URL('../../src/extract/source/languages/', import.meta.url);

/** Files that are loaded by their path, which a bundler can't follow. Their packages are many times their size. */
export async function loadedFiles(): Promise<string[]> {
  const modules = await Promise.all(readdirSync(LANGUAGES).map((file) => import(new URL(file, LANGUAGES).href)));
  const languages = modules.flatMap((exports) => Object.values<Partial<Language>>(exports));
  return [
    ...languages.flatMap(({ grammar }) => grammar ?? []),
    ...Object.values(SIGNS).flatMap(({ grammar }) => (grammar ? `node-sql-parser/build/${grammar}.js` : [])),
    'big-integer/BigInteger.js',
    'web-tree-sitter/web-tree-sitter.js',
    'web-tree-sitter/web-tree-sitter.wasm',
  ];
}
