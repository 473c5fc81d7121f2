import type { DialectName } from '../sql/dialect.js';
import type { Extraction } from './statement.js';

export interface SourceFile {
  path: string;
  text: string;
  /** Values for template markers. */
  variables: Record<string, string>;
  /** What the project around the file uses, when that is known. */
  dialect?: DialectName;
}

/** Finds the statements in one kind of file. */
export type Extractor = (file: SourceFile) => Promise<Extraction>;
