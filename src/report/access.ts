import { counted } from '../schemas/counted.js';
import type { AccessEvidence } from '../schemas/finding.js';
import type { Report } from '../schemas/report.js';
import type { Block } from './evidence.js';
import { problemsByWeight } from './shown-problems.js';

const MAX_LINES = 12;

/** A script for psql that shows the difference and leaves nothing behind. */
export function accessScript({ setup_sql, probe_sql, before, after }: AccessEvidence): string {
  const opening = `-- Run as a superuser, with no rows of yours, on the base (${before}) and on the head (${after}).`;
  return [opening, 'BEGIN;', setup_sql, probe_sql, 'ROLLBACK;'].filter(Boolean).join('\n');
}

/** What changed, by role and action, with the worst findings first. Empty when nothing did. */
export function accessTable(report: Report): Block[] {
  const findings = new Set(problemsByWeight(report).map(({ finding }) => finding));
  const lines = new Map<string, AccessEvidence[]>();
  for (const entry of [...findings].flatMap(({ access = [] }) => access)) {
    const key = JSON.stringify([entry.role, entry.object, entry.before, entry.change]);
    lines.set(key, [...(lines.get(key) ?? []), entry]);
  }
  const rows = [...lines.values()].map((entries) => {
    const [{ role, object, before, change }] = entries as [AccessEvidence];
    return [role, [...new Set(entries.map(({ action }) => action))].join(', '), object, before, change];
  });
  if (rows.length === 0) return [];
  const table: Block = {
    kind: 'table',
    headings: ['role', 'action', 'on', 'before', 'now'],
    rows: rows.slice(0, MAX_LINES),
  };
  const rest = `And ${counted(rows.length - MAX_LINES, 'more line')}, which \`--format json\` has.`;
  return rows.length > MAX_LINES ? [table, { kind: 'text', text: rest }] : [table];
}
