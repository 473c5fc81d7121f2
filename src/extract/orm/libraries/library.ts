/**
 * What the code of one ORM or query builder looks like. Signs are matched on code with no comments, in which a space
 * is left only between two words, and never begin inside a string. A group named `model` must name a file of
 * `modelFiles`, in the singular or the plural.
 */
export interface Library {
  name: string;
  /** Shows that it is in use, in a source file or a list of dependencies. */
  marks: RegExp;
  /** Each stands for the expression around it. */
  calls?: RegExp[];
  /** Calls with everyday names, which count only in a file that has the marks or another sign. */
  looseCalls?: RegExp[];
  /** Each stands for its whole statement, or for a class with its fields. */
  models?: RegExp[];
  /** Each stands for its whole statement. Raw SQL is no sign, since that is run. */
  migrations?: RegExp[];
  /** Its first group is the name of a model. */
  modelFiles?: RegExp;
}

export interface Ecosystem {
  /** Lists of dependencies, by file name. */
  manifests: RegExp | null;
  /** Arguments need no brackets, so a comma does not end a call. */
  bareArguments?: boolean;
  libraries: Library[];
}

/** A sign for any of these space-separated patterns, between two others. */
export function anyOf(before: RegExp, names: string, after: RegExp): RegExp {
  return new RegExp(`${before.source}(?:${names.trim().split(/\s+/).join('|')})${after.source}`);
}

/** `.name(`, with or without type arguments. */
export function methods(names: string): RegExp {
  return anyOf(/(?:\.|->|::)/, names, /(?:\(|(?:::)?<[\w<>[\]{}:;,.|?'"& ]{1,200}>\()/);
}

/** `name(`, with no receiver. */
export function functions(names: string): RegExp {
  return anyOf(/(?<![\w.$]|def |function |func |fn )/, names, /\(/);
}

/** `@Name`, or PHP's and Rust's `#[Name`. */
export function annotations(names: string): RegExp {
  return anyOf(/(?:@|#\[)(?:\w+[.\\])?/, names, /\b/);
}
