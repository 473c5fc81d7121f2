/** One point on which a committed description of a schema and the built schema differ. */
export interface Disagreement {
  /** What follows the description's name in a sentence, such as "lacks the column `a.b`". Equal for the same point. */
  text: string;
  /** The bare name of the object. */
  name: string;
  /** It lacks something that no program which relies on it needs. */
  isHarmless?: boolean;
  /** Where the description speaks of it. */
  place?: { file: string; line: number };
}
