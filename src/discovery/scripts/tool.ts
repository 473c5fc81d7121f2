import type { DialectName } from '../../sql/dialect.js';
import type { Objection, Script, ToolTraits } from '../project/schema-project.js';
import type { Repository } from './repository.js';

/** A folder that looks as if it holds migrations. */
export interface Folder {
  repository: Repository;
  root: string;
  /** Its SQL files, sorted by name with numbers in order. */
  files: string[];
  /** The text of its first and last files. */
  sample: string;
}

/** What a tool makes of a folder. Template markers are still in the scripts. */
export interface Reading {
  scripts: Script[];
  prelude?: string[];
  dialect?: DialectName;
  objections?: Objection[];
  /** Files beside the scripts that say what is run, such as a journal. */
  listings?: string[];
}

/** One migration tool's conventions: its order, its up and down markers and its transaction rule. */
export interface Tool {
  name: string;
  traits?: ToolTraits;
  recognises(folder: Folder): boolean | Promise<boolean>;
  read(folder: Folder): Promise<Reading>;
}
