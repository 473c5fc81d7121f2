import { extensionOf } from '../../file-kinds.js';
import { extractorFor } from '../../files/extractors.js';
import { readElixir, readPrisma, readXml } from './lexed.js';
import type { UnitReader } from './units.js';

const LEXED: Record<string, UnitReader> = { ex: readElixir, exs: readElixir, prisma: readPrisma, xml: readXml };
const SCRIPT = /(<script\b[^>]*>|^---\r?$)([^]*?)(?:<\/script>|^---\r?$)/gm;

/** The scripts of a Vue, Svelte or Astro component, on their own lines. */
function scriptsOf(component: string): string {
  let scripts = '';
  for (const { index, 1: opening = '', 2: code = '' } of component.matchAll(SCRIPT))
    scripts += component.slice(scripts.length, index + opening.length).replace(/[^\n]/g, ' ') + code;
  return scripts;
}

export async function readerFor(path: string): Promise<UnitReader> {
  const lexed = LEXED[extensionOf(path)];
  if (lexed) return lexed;
  const { syntaxTreeReader } = await import('./syntax-tree.js');
  const language = await extractorFor(path)?.language?.();
  if (language) return syntaxTreeReader(language);
  const read = await syntaxTreeReader((await import('../../source/languages/typescript.js')).typescript);
  return (text) => read(scriptsOf(text));
}
