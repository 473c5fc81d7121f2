import type { Clone } from '../../clone-provisioning/engine.js';
import type { RowsOrigin, Testbed } from '../../clone-provisioning/testbed.js';
import type { Attempt, Diagnosis, TraceEvent } from '../../schemas/optimization.js';
import type { Cell } from '../../schemas/rows.js';
import { contentHash, shortHash } from '../../sql/fingerprint.js';
import { rowsForTiming, VALUE_SETS } from '../../verify/timing/measure.js';
import type { Side } from '../../verify/run/pair.js';
import { sampleParams } from '../../verify/statement/sample-params.js';
import { judgeCandidate, type Candidate } from './judge.js';
import type { OptimizeOptions } from './options.js';
import { Playbook } from './playbook.js';

export interface Bench {
  clone: Clone;
  origin: RowsOrigin;
  /** Sets of values for the query's parameters. */
  values: Cell[][];
}

/** One query being optimized: what has been tried and learnt so far. */
export class Run {
  readonly attempts: Attempt[] = [];
  readonly notes: string[] = [];
  readonly diagnosis: Diagnosis = { patterns: [], plan_notes: [], facts: [] };
  cutShort = false;
  /** Known once rows have been loaded. */
  values: Cell[][] | undefined;
  private readonly started = Date.now();
  private readonly playbook: Playbook;
  private readonly context: string;

  constructor(
    readonly testbed: Testbed,
    readonly side: Side,
    readonly options: OptimizeOptions,
  ) {
    const { scope, mode = 'verified', protectedColumns = [], allowNarrowing = false } = options;
    this.playbook = new Playbook(scope);
    this.context = shortHash(testbed.key, mode, String(allowNarrowing), ...protectedColumns.toSorted());
  }

  /** The fastest of the accepted attempts. */
  get best(): Attempt | undefined {
    const accepted = this.attempts.filter(({ verdict }) => verdict === 'ACCEPT');
    return accepted.sort((a, b) => (b.timing?.speedup ?? 0) - (a.timing?.speedup ?? 0))[0];
  }

  /** Ask before starting a piece of work: a no is reported as the run being cut short. */
  hasTime(): boolean {
    const isUp = Date.now() >= (this.options.deadline ?? Infinity);
    this.cutShort ||= isUp;
    return !isUp;
  }

  emit(type: TraceEvent['type'], message: string, more: Partial<TraceEvent> = {}): void {
    this.options.onEvent?.({ version: 1, ms: Date.now() - this.started, type, message, ...more });
  }

  withBench<T>(use: (bench: Bench) => Promise<T>): Promise<T> {
    const { testbed, side } = this;
    return testbed.withRows(rowsForTiming([side.sql], testbed.catalog), async (clone, origin) => {
      this.values ??= await sampleParams(clone, testbed.catalog, side.sql, VALUE_SETS);
      return use({ clone, origin, values: this.values });
    });
  }

  /** The attempt of this run that differs from `sql` in layout at most. */
  attemptLike(sql: string): Attempt | undefined {
    const hash = contentHash(sql);
    return this.attempts.find((attempt) => contentHash(attempt.sql) === hash);
  }

  /** Attempts of earlier runs on this query, under the same schema and config. */
  async earlierAttempts(): Promise<(Attempt & { query: string })[]> {
    const entries = await this.playbook.entries({ context: this.context, query: this.side.sql });
    return entries.map(({ attempt, query }) => ({ ...attempt, query }));
  }

  add(attempt: Attempt): Attempt {
    this.attempts.push(attempt);
    this.cutShort ||= attempt.rows?.cut_short === true;
    this.emit('attempt', `${attempt.source}: ${attempt.verdict}. ${attempt.reason}`, { attempt });
    return attempt;
  }

  /** A candidate that changed the rows before is refused without running. Anything else is measured afresh. */
  async attempt(candidate: Candidate): Promise<Attempt> {
    const { source, sql, steps } = candidate;
    const hash = contentHash(sql);
    const known = (await this.earlierAttempts()).find(
      (one) => one.verdict === 'ROW_DIFF' && contentHash(one.sql) === hash,
    );
    if (known) {
      const { verdict, reason, rows } = known;
      return this.add({ source, sql, verdict, reason, rows, timing: null, remembered: true, ...(steps && { steps }) });
    }
    this.emit('judge', `Checking the rewrite from ${source}`, { sql });
    const attempt = await judgeCandidate(this.testbed, this.side, candidate, this.options);
    await this.playbook.record(this.context, this.side.sql, attempt);
    return this.add(attempt);
  }
}
