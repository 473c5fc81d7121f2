import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

/** A YAML list, or one JSON object a line. */
export function readCases(file: string): any[] {
  const text = readFileSync(file, 'utf8').trim();
  return file.endsWith('.yml') ? parse(text) : text.split('\n').map((line) => JSON.parse(line));
}
