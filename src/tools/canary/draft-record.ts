import type { DraftRecord } from '../../schemas/canary.js';
import type { Rows } from '../../schemas/rows.js';
import { shapeHash, shortHash } from '../../sql/fingerprint.js';
import { tokenize } from '../../sql/parse.js';

export interface CanaryRules {
  /** The share of each fingerprint's cases that is compared. */
  sample: number;
  /** The divergence rate past which a draft is stopped. */
  threshold: number;
  /** Comparisons before the breaker may trip. */
  minComparisons: number;
  window: DraftRecord['window'];
}

function constantsOf(sql: string): string[] {
  return tokenize(sql).flatMap(({ kind, text }) => (kind === 'number' || kind === 'string' ? text : []));
}

/** The same for pairs that differ only in their values. A draft that changes one of its baseline's is another draft. */
export function fingerprintOf(baseline: string, draft: string): string {
  const given = new Set(constantsOf(baseline));
  const keepsValues = constantsOf(draft).every((constant) => given.has(constant));
  return shortHash(shapeHash(baseline), shapeHash(draft), String(keepsValues));
}

export function newRecord(fingerprint: string, id: string, draft: string, { window }: CanaryRules): DraftRecord {
  const counts = { seen: 0, comparisons: 0, divergences: 0, divergence_rate: 0, errors: 0, inconclusive: 0 };
  return {
    fingerprint,
    id,
    draft_sql: draft,
    status: 'observing',
    ...counts,
    last_error: null,
    window,
    clean: { comparisons: 0, since: null },
  };
}

/** Counting within a fingerprint, and not by chance, means that a rare query is compared the first time it comes. */
export function isSampled({ seen }: DraftRecord, { sample }: CanaryRules): boolean {
  return Math.ceil((seen + 1) * sample) > Math.ceil(seen * sample);
}

export function outcomeOf({ verdict, kind, reason }: Rows): 'same' | 'diverged' | 'error' | 'inconclusive' {
  if (verdict === 'same') return 'same';
  if (verdict === 'different') return kind === 'error' ? 'error' : 'diverged';
  return reason === 'no_rows' || reason === 'nondeterministic' ? 'inconclusive' : 'error';
}

/** Counts one comparison. A divergence or an error starts the clean window again. */
export function recordOutcome(record: DraftRecord, rows: Rows, rules: CanaryRules, now = new Date()): void {
  const outcome = outcomeOf(rows);
  if (outcome === 'inconclusive') return void record.inconclusive++;
  if (outcome === 'error') {
    record.errors++;
    record.last_error = rows.error_after ?? rows.error_before ?? rows.detail ?? rows.reason;
  } else {
    record.comparisons++;
    record.divergences += Number(outcome === 'diverged');
    record.divergence_rate = record.divergences / record.comparisons;
  }
  const since = record.clean.since ?? now.toISOString();
  record.clean =
    outcome === 'same' ? { comparisons: record.clean.comparisons + 1, since } : { comparisons: 0, since: null };
  const isClean =
    record.clean.comparisons >= Math.max(1, record.window.comparisons) &&
    now.getTime() - Date.parse(since) >= record.window.seconds * 1000;
  const isTripped = record.comparisons >= rules.minComparisons && record.divergence_rate > rules.threshold;
  record.status = isTripped ? 'tripped' : isClean ? 'ready' : 'observing';
}
