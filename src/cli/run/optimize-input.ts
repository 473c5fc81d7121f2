import { tryParse, tokenize } from '../../sql/parse.js';
import { numberPlaceholders } from '../../sql/placeholders.js';
import { applyEdits } from '../../sql/text-edits.js';
import type { Side } from '../../verify/run/pair.js';
import { readStatementFile, readUserFile } from '../options/read-file.js';

/** The candidate's SQL, with each named placeholder numbered as in the original. */
export async function readCandidate(path: string, original: Side): Promise<string> {
  const { sql, paramNames = [] } = await readStatementFile(path);
  const known = original.paramNames ?? [];
  const params = tryParse(sql) ? tokenize(sql).filter(({ kind }) => kind === 'param') : [];
  const edits = params.flatMap(({ start, end, text }) => {
    const own = Number(text.slice(1));
    const name = paramNames[own - 1];
    if (!name || !known.some(Boolean)) return [];
    return { start, end, text: `$${known.includes(name) ? known.indexOf(name) + 1 : known.length + own}` };
  });
  return applyEdits(sql, edits);
}

/** A rewrite with the placeholders of the author's file, where they can express it. */
export async function inAuthorsPlaceholders(sql: string, queryPath: string): Promise<string> {
  if (!queryPath.toLowerCase().endsWith('.sql') || !/\$\d/.test(sql)) return sql;
  return numberPlaceholders(await readUserFile(queryPath)).restore(sql) ?? sql;
}
