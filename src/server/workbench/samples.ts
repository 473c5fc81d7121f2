import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { extractFile } from '../../extract/files/extract-file.js';

export interface Sample {
  name: string | null;
  query: string;
}

export function assetPath(path: string): string {
  return fileURLToPath(new URL(`../../../assets/${path}`, import.meta.url));
}

export const SAMPLE_DATABASE = { schema: assetPath('sample/schema.sql'), data: assetPath('sample/data.sql') };

export async function sampleQueries(): Promise<Sample[]> {
  const { statements } = await extractFile('queries.sql', await readFile(assetPath('sample/queries.sql'), 'utf8'));
  return statements.map(({ name, sql }) => ({ name, query: sql }));
}
