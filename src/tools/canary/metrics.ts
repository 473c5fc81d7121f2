import { Counter, Gauge, Registry } from 'prom-client';
import type { DraftRecord } from '../../schemas/canary.js';

type Metric = [name: string, help: string, value: (record: DraftRecord) => number];

const METRICS: Metric[] = [
  ['comparisons_total', 'Comparisons that gave a verdict.', (record) => record.comparisons],
  ['divergences_total', 'Comparisons in which the rows differed.', (record) => record.divergences],
  ['errors_total', 'Comparisons in which a side failed or timed out.', (record) => record.errors],
  ['inconclusive_total', 'Comparisons that showed nothing.', (record) => record.inconclusive],
  ['divergence_rate', 'Divergences over comparisons.', (record) => record.divergence_rate],
  ['tripped', 'Whether the breaker has stopped the draft.', (record) => Number(record.status === 'tripped')],
  ['ready', 'Whether the draft has finished its clean window.', (record) => Number(record.status === 'ready')],
];

/** Prometheus's text format. Only the fingerprint is a label, so no SQL or value reaches it. */
export function metricsText(drafts: DraftRecord[]): Promise<string> {
  const registry = new Registry();
  for (const [name, help, value] of METRICS) {
    const settings = { name: `querydoc_canary_${name}`, help, labelNames: ['fingerprint'], registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(settings) : new Gauge(settings);
    for (const record of drafts) metric.labels(record.fingerprint).inc(value(record));
  }
  return registry.metrics();
}
