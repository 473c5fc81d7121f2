import type { SourceSessions } from '../../clone-provisioning/testbeds/source-sessions.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Config } from '../../schemas/config.js';
import type { Sample } from './samples.js';

/** The database that the server works on, and how. */
export interface Workbench {
  testbed: Testbed;
  config: Config;
  /** Set when the rows are those of an existing database. */
  source: SourceSessions | null;
  /** Empty unless it is the built-in sample database. */
  samples: Sample[];
  /** What one run or step may take. */
  budgetSeconds: number;
  runsFolder: string;
  environment?: { maxSteps?: number; maxEpisodes?: number; idleSeconds?: number };
}
