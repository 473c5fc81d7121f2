import { looseTokens } from './tokens.js';

const CREATES =
  /\bcreate\s+(?:or\s+replace\s+)?(?:(?:temp|temporary|unlogged|materialized)\s+)?(?:table|view)\s+(?:if\s+not\s+exists\s+)?(?:\w+\.)?"?(\w+)/gi;

/** Gives a function that says why a statement can't be judged alone: its file creates a table that it uses. */
export function localTableDoubt(fileText: string, temporaryOnly: boolean): (sql: string) => string | undefined {
  const created = [...fileText.matchAll(CREATES)].filter(
    ([words]) => !temporaryOnly || /\stemp(orary)?\s/i.test(words),
  );
  const names = new Set(created.map(([, name = '']) => name.toLowerCase()));
  return (sql) => {
    const tokens = names.size > 0 && !/^create\b/i.test(sql) ? looseTokens(sql) : [];
    const used = tokens.find(({ text }) => names.has(text.replaceAll('"', '')));
    return used && `It uses ${used.text}, which the same file creates.`;
  };
}
