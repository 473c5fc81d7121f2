import type { Mode } from '../../schemas/config.js';
import type { TraceEvent } from '../../schemas/optimization.js';
import type { Settings } from '../../verify/run/pair.js';
import type { Model } from '../chat/client.js';

/** What decides whether one candidate is accepted. */
export interface JudgeOptions extends Settings {
  mode?: Mode;
  protectedColumns?: string[];
  allowNarrowing?: boolean;
  /** A `Date.now()` after which nothing further is started. */
  deadline?: number;
}

export interface OptimizeOptions extends JudgeOptions {
  /** Tried first, with the original's `$n`: see `numberedLike`. When it is accepted nothing else is tried. */
  candidate?: string;
  /**
   * For someone who asked about this one query: runs it for a diagnosis, tries the long shots too, and shows why a
   * tempting rewrite is unsafe. A review leaves it off, and then a query that no rule fits costs only its plan.
   */
  thorough?: boolean;
  /** Lets rows of the user's data be sent to the model. */
  showUserRows?: boolean;
  /** Whose playbook to use, such as one installation of the App. */
  scope?: string;
  /** Defaults to the one that the environment names. Null uses none. */
  model?: Model | null;
  /** False leaves out the advice on indexes. */
  adviseIndexes?: boolean;
  onEvent?: (event: TraceEvent) => void;
}
