import { lineFinder } from '../../sql/lines.js';
import type { SkippedSql } from '../statement.js';

/** Languages with no extractor. */
const UNREAD_FILE =
  /\.(exs?|erl|scala|groovy|clj[cs]?|swift|dart|c|cc|cpp|hs|ml|fs|vb|lua|p[lm]|cr|nim|zig|gleam|vue|svelte|astro)$/i;
/** From a verb that opens a string to the next double quote. */
const PASSAGE = /(["'`>[]\s{0,200})((?:select|insert|update|delete)\s[^"]{0,20000})/gi;

/** With no parser to say what is a string, only an unmistakable statement counts. */
function isStatement(passage: string): boolean {
  if (passage.startsWith('SELECT')) return /\sFROM\s/.test(passage);
  if (passage.startsWith('select')) return /\sfrom\s/.test(passage) && /\swhere\s/.test(passage);
  return /^(INSERT INTO|DELETE FROM|UPDATE \S+ SET|insert into|delete from|update \S+ set) /.test(passage);
}

export function isUnreadLanguage(path: string): boolean {
  return UNREAD_FILE.test(path);
}

/** Where a file that can't be read seems to hold SQL, so that a change to it is named rather than passed as clean. */
export function sqlPassagesIn(file: string, text: string): SkippedSql[] {
  const lineOf = lineFinder(text);
  const detail = 'It looks like SQL, in a kind of file that statements are not taken from.';
  return [...text.matchAll(PASSAGE)].flatMap(({ 1: lead = '', 2: passage = '', index }) => {
    const fingerprint = passage.replace(/\s+/g, ' ').trim();
    const line = lineOf(index + lead.length);
    return isStatement(fingerprint) ? { file, line, reason: 'other_language', detail, fingerprint } : [];
  });
}
