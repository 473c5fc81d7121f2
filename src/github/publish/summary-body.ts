import { renderSummary } from '../../report/summary.js';
import type { Problem } from '../../schemas/finding.js';
import { isAcceptable } from '../../schemas/problem-codes.js';
import type { Report } from '../../schemas/report.js';
import { type Conversation, markedBody, type OwnComment } from './conversation.js';
import type { Posting } from './inline-plan.js';
import type { Acceptable } from './markers.js';

const MAX_ACCEPTABLE_BYTES = 20_000;

/** `inline` holds the problems whose evidence stands in a comment of its own; the rest is shown here. */
export function summaryBody(
  conversation: Conversation,
  posting: Posting,
  inline: Set<Problem>,
  previous?: OwnComment<'summary'>,
): string {
  const { report, head, canReply } = posting;
  const acceptable = canReply ? acceptableIn(report, previous?.sealed ? previous.marker.acceptable : []) : [];
  const footer = `\n\n<sub>Reviewed ${head.slice(0, 7)}.${canReply ? ' `/querydoc help` lists the commands.' : ''}</sub>`;
  return markedBody(conversation, { kind: 'summary', acceptable }, (maxBytes) => {
    const options = { maskUserRows: !report.show_user_rows, canReply, maxBytes: maxBytes - footer.length };
    return renderSummary(report, { ...options, detailed: (_finding, problem) => !inline.has(problem) }) + footer;
  });
}

/** What `/querydoc accept` can clear. Past the size limit, the rest follow once these are accepted. */
function acceptableIn(report: Report, before: Acceptable[]): Acceptable[] {
  let room = MAX_ACCEPTABLE_BYTES;
  return report.findings.flatMap(({ statement_id: statement, content_hash: hash, problems }) => {
    const open = problems.filter(({ code, accepted_by }) => isAcceptable(code) && !accepted_by);
    if (!hash || open.length === 0) return [];
    const since = before.find((one) => one.statement === statement && one.hash === hash)?.since ?? Date.now();
    const entry = { statement, hash, protected: open.some(({ code }) => code === 'protected_filter_changed'), since };
    room -= Buffer.byteLength(JSON.stringify(entry));
    return room >= 0 ? [entry] : [];
  });
}
