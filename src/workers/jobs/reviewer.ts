import { setTimeout as sleep } from 'node:timers/promises';
import { newBlobCache } from '../../github/source/blob-cache.js';
import type { RemoteSource } from '../../github/source/remote-source.js';
import { maskReport } from '../../report/mask.js';
import type { ReviewOptions } from '../../review/config/review-options.js';
import { review } from '../../review/review.js';
import type { Report } from '../../schemas/report.js';
import { UserError } from '../../schemas/user-error.js';
import { EnginePool } from './engine-pool.js';

/** How long a stopped review may take to notice, before its engines are closed under it. */
const WIND_DOWN_MS = 1000;

export type Pipeline = typeof review;

/** Runs the CLI's pipeline on warm engines, under a time limit. */
export class Reviewer {
  readonly blobs = newBlobCache();
  private readonly engines: EnginePool;

  constructor(
    private readonly defaults: ReviewOptions,
    private readonly limits: { seconds: number; idleEngines: number },
    private readonly pipeline: Pipeline = review,
  ) {
    this.engines = new EnginePool(limits.idleEngines);
  }

  /** Gives the report masked. Templates and the playbook are never shared between installations. */
  async run(
    installation: number,
    source: RemoteSource,
    options: ReviewOptions & { signal: AbortSignal },
  ): Promise<Report> {
    const late = new AbortController();
    const { seconds } = this.limits;
    const tooLong = new UserError(
      `The review did not end within ${seconds} s.`,
      'Split the pull request, or ask the operator to raise `QUERYDOC_JOB_SECONDS`.',
    );
    const timer = setTimeout(() => late.abort(tooLong), seconds * 1000);
    const signal = AbortSignal.any([options.signal, late.signal]);
    const engineOptions = { ...this.defaults.engineOptions, scope: `installation-${installation}` };
    const overrides = { ...this.defaults.overrides, ...options.overrides };
    try {
      signal.throwIfAborted();
      const report = await this.engines.lend((borrowEngine) =>
        Promise.race([
          this.pipeline(source, { ...this.defaults, ...options, overrides, engineOptions, borrowEngine, signal }),
          afterAbort(signal),
        ]),
      );
      // A stopped review may have ended early, with less than the whole verdict.
      signal.throwIfAborted();
      source.throwIfFaulty();
      return maskReport(report);
    } catch (error) {
      signal.throwIfAborted();
      source.throwIfFaulty();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  close(): Promise<void> {
    return this.engines.close();
  }
}

function afterAbort(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.addEventListener('abort', () => void sleep(WIND_DOWN_MS).then(() => reject(signal.reason)), { once: true });
  });
}
