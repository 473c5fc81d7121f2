const HIDDEN = '‹private›';

/** Words that may quote the user's rows. Putting it in a string or in JSON shows nothing of them. */
export class PrivateText {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  /** Only for a field that `report/mask.ts` removes, or for a user who asked to have their rows shown. */
  reveal(): string {
    return this.#text;
  }

  toString(): string {
    return HIDDEN;
  }

  toJSON(): string {
    return HIDDEN;
  }
}
