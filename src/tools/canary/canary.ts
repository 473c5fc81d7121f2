import { setTimeout as sleep } from 'node:timers/promises';
import type { Clone } from '../../clone-provisioning/engine.js';
import type { DraftRecord } from '../../schemas/canary.js';
import type { Cell } from '../../schemas/rows.js';
import type { Catalog } from '../../sql/catalog.js';
import { SqlSyntaxError } from '../../sql/parse.js';
import { compareOnClone } from '../../verify/compare-on.js';
import type { Pair } from '../../verify/run/pair.js';
import { whyNotPlainRead } from '../../sql/plain-read.js';
import { fingerprintOf, isSampled, newRecord, outcomeOf, recordOutcome, type CanaryRules } from './draft-record.js';
import type { StateFile } from './state-file.js';

export interface CanaryCase {
  id: string;
  pair: Pair;
}

export interface CanarySetting {
  catalog: Catalog;
  /** Lends a session whose transactions each see one snapshot. */
  lend<T>(use: (session: Clone) => Promise<T>): Promise<T>;
  state: StateFile;
  rules: CanaryRules;
  /** The most comparisons to start in a second. */
  rate: number;
  onDivergence(line: { id: string; baseline_sql: string; draft_sql: string; params?: Cell[] }): Promise<void>;
}

const MAX_DRAFTS = 10_000;
const MAX_LISTED_REFUSALS = 1000;
const SAVE_EVERY_MS = 1000;

/** Compares baseline and draft on live rows, case by case, and keeps the record of each draft. */
export class Canary {
  /** The drafts met in this run. */
  readonly met = new Set<DraftRecord>();
  readonly refused = new Map<string, string>();
  private nextStart = 0;
  private savedAt = 0;

  constructor(private readonly setting: CanarySetting) {}

  refuse(id: string, why: string): void {
    if (this.refused.size < MAX_LISTED_REFUSALS) this.refused.set(id, why);
  }

  /** False for a case that was refused, or whose draft is stopped. */
  async take({ id, pair }: CanaryCase): Promise<boolean> {
    const { state, rules, catalog, lend, onDivergence } = this.setting;
    const record = this.recordFor(id, pair);
    if (typeof record === 'string') {
      this.refuse(id, record);
      return false;
    }
    this.met.add(record);
    const isCompared = record.status !== 'tripped' && isSampled(record, rules);
    record.seen++;
    if (!isCompared) return record.status !== 'tripped';

    await this.waitForTurn();
    const rows = await lend((session) => compareOnClone(session, catalog, pair));
    const before = record.status;
    recordOutcome(record, rows, rules);
    const hasDiverged = outcomeOf(rows) === 'diverged';
    if (hasDiverged)
      await onDivergence({ id, baseline_sql: pair.before.sql, draft_sql: pair.after.sql, params: pair.params });
    if (hasDiverged || record.status !== before || Date.now() - this.savedAt > SAVE_EVERY_MS) {
      await state.save();
      this.savedAt = Date.now();
    }
    return true;
  }

  /** The draft's record, or why the case may not run. */
  private recordFor(id: string, { before, after }: Pair): DraftRecord | string {
    const { state, rules, catalog } = this.setting;
    for (const [name, { sql }] of Object.entries({ baseline_sql: before, draft_sql: after })) {
      try {
        const why = whyNotPlainRead(sql, catalog);
        if (why) return `${name} was refused. ${why}`;
      } catch (error) {
        if (!(error instanceof SqlSyntaxError)) throw error;
        return `${name} was refused: ${error.message}.`;
      }
    }
    const fingerprint = fingerprintOf(before.sql, after.sql);
    const record = state.drafts.get(fingerprint) ?? newRecord(fingerprint, id, after.sql, rules);
    if (!state.drafts.has(fingerprint) && state.drafts.size >= MAX_DRAFTS)
      return `The state holds its limit of ${MAX_DRAFTS} drafts.`;
    state.drafts.set(fingerprint, record);
    return record;
  }

  private async waitForTurn(): Promise<void> {
    const wait = this.nextStart - Date.now();
    if (wait > 0) await sleep(wait);
    this.nextStart = Date.now() + 1000 / this.setting.rate;
  }
}
