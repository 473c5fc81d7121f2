import type { Repository } from '../api/client.js';
import { isServerFault, statusOf } from '../api/request-errors.js';

export interface PullFile {
  filename: string;
  status: string;
  previous_filename?: string;
  /** Left out for a binary file and for a large diff. */
  patch?: string;
}

/** GitHub lists at most 3,000, and none when the diff costs it too much: it then answers 422, 500 or 503. */
export async function listPullFiles({ github, at }: Repository, pull: number): Promise<PullFile[]> {
  try {
    return await github.paginate(github.pulls.listFiles, { ...at, pull_number: pull, per_page: 100 });
  } catch (error) {
    if (statusOf(error) === 422 || isServerFault(error)) return [];
    throw error;
  }
}
