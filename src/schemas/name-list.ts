const MAX_NAMES = 5;

/** Names in backticks, as "`a`, `b` and `c`". A long list is cut. */
export function nameList(names: string[]): string {
  return wordList(names.map((name) => `\`${name}\``));
}

export function wordList(words: string[]): string {
  const hidden = words.length - MAX_NAMES;
  const shown = hidden > 1 ? [...words.slice(0, MAX_NAMES), `${hidden} more`] : words;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : (shown[0] ?? '');
}
