import type { Repository } from '../api/client.js';

export interface PullFile {
  filename: string;
  status: string;
  previous_filename?: string;
  /** Left out for a binary file and for a large diff. */
  patch?: string;
}

/** GitHub lists at most 3,000. */
export function listPullFiles({ github, at }: Repository, pull: number): Promise<PullFile[]> {
  return github.paginate(github.pulls.listFiles, { ...at, pull_number: pull, per_page: 100 });
}
