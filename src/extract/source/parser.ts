import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Language as Grammar, Parser } from 'web-tree-sitter';
import type { Language } from './language.js';

const parsers = new Map<string, Promise<Parser>>();
let ready: Promise<unknown> | undefined;

async function createParser(grammar: string): Promise<Parser> {
  const bytes = await readFile(createRequire(import.meta.url).resolve(grammar));
  return new Parser().setLanguage(await Grammar.load(bytes));
}

export function parserFor({ grammar }: Language): Promise<Parser> {
  // Grammars load one after another, since they are linked into one WebAssembly instance.
  const parser = parsers.get(grammar) ?? (ready ??= Parser.init()).then(() => createParser(grammar));
  parsers.set(grammar, parser);
  ready = parser;
  return parser;
}
