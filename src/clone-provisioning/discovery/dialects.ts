import { dialectInName, dialectInSyntax, type AnyDialect } from '../../extract/dialects.js';

/** The dialect that a path speaks of, also within a longer word such as `storesqlite`. */
export function dialectOfPath(path: string): AnyDialect | undefined {
  return dialectInName(path.replace(/sqlite|mysql/gi, ' $& ')) ?? undefined;
}

/** The dialect of a provider or engine in a tool's config. */
export function dialectNamed(name: string): AnyDialect | undefined {
  return dialectOfPath(name.replace('cockroachdb', 'postgres'));
}

/** Goes by the first script that creates a table, so that a foreign word in a later one is only a mistake. */
export function dialectOfScripts(texts: string[]): AnyDialect | undefined {
  const first = texts.find((text) => /\bcreate\s+table\b/i.test(text)) ?? texts[0] ?? '';
  return dialectInSyntax(first.slice(0, 50_000)) ?? undefined;
}
