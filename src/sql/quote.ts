import { scanSync } from 'libpg-query';
import './parse.js';
import { ownSyntax } from './syntax.js';

const bareWords = new Map<string, boolean>();

export function isBareName(name: string): boolean {
  if (!/^[a-z_][a-z0-9_]*$/.test(name)) return false;
  // Keyword kinds above 1 are reserved in some position.
  if (!bareWords.has(name)) bareWords.set(name, (scanSync(name).tokens[0]?.keywordKind ?? 0) <= 1);
  return bareWords.get(name) === true;
}

/** Quotes a name only when it needs it. */
export function quoteName(name: string): string {
  return ownSyntax()?.quoteName(name) ?? (isBareName(name) ? name : `"${name.replaceAll('"', '""')}"`);
}

/** On PostgreSQL, the literal means the same whatever `standard_conforming_strings` is. */
export function quoteLiteral(value: string | null): string {
  const own = ownSyntax();
  if (own) return own.quoteLiteral(value);
  if (value === null) return 'NULL';
  const quoted = `'${value.replaceAll("'", "''")}'`;
  return value.includes('\\') ? `E${quoted.replaceAll('\\', '\\\\')}` : quoted;
}
