/**
 * Finds phrases among the lexer's words, for text that the parser can't take: other dialects, templates and bodies.
 * A phrase is words a space apart. `a|b` is either, `<name>` is any word, and `<digit>` the start of a number.
 */
type Phrase = ((word: string) => boolean)[];

const CLASSES: Record<string, RegExp> = { '<name>': /^[\p{L}\p{N}_]/u, '<digit>': /^\d/ };

function compile(phrase: string): Phrase {
  return phrase.split(' ').map((part) => {
    const [pattern, choices] = [CLASSES[part], part.split('|')];
    return (word) => pattern?.test(word) ?? choices.includes(word);
  });
}

function standsAt(words: string[], at: number, phrase: Phrase): boolean {
  return phrase.every((fits, i) => fits(words[at + i] ?? ''));
}

export function opensWith(words: string[], ...phrases: string[]): boolean {
  return phrases.some((phrase) => standsAt(words, 0, compile(phrase)));
}

export function holdsPhrase(words: string[], ...phrases: string[]): boolean {
  return phrases.map(compile).some((phrase) => words.some((_, at) => standsAt(words, at, phrase)));
}

/** Reads words from left to right. */
export class WordReader {
  constructor(
    private readonly words: string[],
    private at = 0,
  ) {}

  /** Steps over the phrase if it comes next. */
  take(text: string): boolean {
    const phrase = compile(text);
    const found = standsAt(this.words, this.at, phrase);
    if (found) this.at += phrase.length;
    return found;
  }

  next(): string {
    return this.words[this.at++] ?? '';
  }

  /** A name, whose schema is empty where none is written. */
  name(): { schema: string; name: string } {
    const first = this.next();
    return this.take('.') ? { schema: first, name: this.next() } : { schema: '', name: first };
  }
}
