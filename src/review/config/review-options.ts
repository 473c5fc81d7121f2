import type { DataSource } from '../../clone-provisioning/data-source.js';
import type { Engine, EngineOptions } from '../../clone-provisioning/engine.js';
import type { BothArtifacts } from '../../discovery/dbt/manifest.js';
import type { FileTree } from '../../extract/change-source.js';
import type { Commands } from '../../record/commands/checkout.js';
import type { Config } from '../../schemas/config.js';

/** A person's word that a change of results is intended. It lapses when the statement's hash changes. */
export interface Acceptance {
  statementId: string;
  contentHash: string;
  by: string;
  byAuthor: boolean;
}

export interface ReviewOptions {
  /** Laid over the config of the base revision. */
  overrides?: Config;
  /** Used in place of the base revision's config. */
  config?: Config;
  /** A schema from outside the change's own trees. Without `path` it is detected there. */
  externalSchema?: { tree: FileTree; path?: string };
  /** Data from outside the change's own trees. */
  externalData?: DataSource;
  /** The text of a statistics file from outside the change's own trees. */
  externalStats?: string;
  /** `check` treats a file with DDL in it as a migration on top of the schema. */
  looseFiles?: boolean;
  engineOptions?: EngineOptions;
  /** Lends a warm engine, which the review leaves open. Without it the review opens and closes its own. */
  borrowEngine?: (options: EngineOptions) => Promise<Engine>;
  /** Only the command line and the Action pass them. */
  commands?: Commands;
  /** ORM code is not looked for. */
  sqlOnly?: boolean;
  /** What dbt compiled for each revision, in place of a `compile` command. */
  manifests?: BothArtifacts;
  budgetSeconds?: number;
  /** The most databases that a comparison's search tries. */
  trials?: number;
  /** Leaves out timing and rewrites, for a caller who wants only what is right or wrong. */
  withoutSpeed?: boolean;
  seed?: number;
  accepted?: Acceptance[];
  /** Rewrites to try first, by statement id. */
  candidates?: Record<string, string>;
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}
