import { problemFingerprint } from '../../report/fingerprint.js';
import { details } from '../../report/markdown-text.js';
import { renderProblemComment } from '../../report/problem-comment.js';
import { problemsByWeight } from '../../report/shown-problems.js';
import type { Finding, Problem } from '../../schemas/finding.js';
import type { Report } from '../../schemas/report.js';
import type { PullFile } from '../source/pull-files.js';
import { type Anchor, anchorFor } from './anchor.js';
import { type Conversation, markedBody, type OwnComment } from './conversation.js';
import type { Marker } from './markers.js';

/** Further problems are shown in the summary. */
const MAX_OPEN_COMMENTS = 25;
const NOTES_WORTH_A_COMMENT = ['rows_differ', 'faster_rewrite', 'missing_index'];
const FIXED = 'fixed';

/** A masked report on one commit, ready to post. */
export interface Posting {
  report: Report;
  head: string;
  files: PullFile[];
  /** Whether `/querydoc` commands are heard. */
  canReply: boolean;
}

export interface InlinePlan {
  create: { problem: Problem; comment: Anchor['place'] & { body: string } }[];
  edit: { id: number; body: string }[];
  /** Problems whose evidence already stands in a comment. */
  posted: Set<Problem>;
}

interface Reported {
  finding: Finding;
  problem: Problem;
  marker: Extract<Marker, { kind: 'finding' }>;
}

/** What to post and what to edit, so that each problem has one comment however often it is reported. */
export function planInline(
  conversation: Conversation,
  posting: Posting,
  existing: OwnComment<'finding'>[],
): InlinePlan {
  const { report, files, canReply } = posting;
  const reported = problemsByWeight(report).map(({ finding, problem }) => ({
    finding,
    problem,
    marker: markerFor(finding, problem),
  }));
  const matches = matchComments(reported, existing);
  const plan: InlinePlan = { create: [], edit: [], posted: new Set() };
  const render = ({ finding, problem, marker }: Reported, suggest: boolean): string =>
    markedBody(conversation, marker, () =>
      renderProblemComment(finding, problem, { maskUserRows: !report.show_user_rows, suggest, canReply }),
    );

  for (const one of reported) {
    const { finding, problem, marker } = one;
    const comment = matches.get(one);
    if (comment) {
      const isCurrent = (['statement', 'hash', 'state'] as const).every(
        (field) => comment.marker[field] === marker[field],
      );
      if (!isCurrent) plan.edit.push({ id: comment.id, body: render(one, false) });
      plan.posted.add(problem);
    } else if (isWorthAComment(problem) && matches.size + plan.create.length < MAX_OPEN_COMMENTS) {
      const anchor = anchorFor(finding, files);
      if (anchor) plan.create.push({ problem, comment: { ...anchor.place, body: render(one, anchor.suggest) } });
    }
  }

  const matched = new Set(matches.values());
  for (const comment of existing.filter((one) => !matched.has(one) && one.marker.state !== FIXED)) {
    const word = closingWord(comment, report);
    if (word)
      plan.edit.push({
        id: comment.id,
        body: closedBody(conversation, comment, `${word} in ${posting.head.slice(0, 7)}.`),
      });
  }
  return plan;
}

function markerFor(finding: Finding, problem: Problem): Reported['marker'] {
  return {
    kind: 'finding',
    fingerprint: problemFingerprint(finding, problem),
    statement: finding.statement_id,
    hash: finding.content_hash ?? '',
    code: problem.code,
    state: [problem.severity, problem.accepted_by ?? ''].join(' ').trim(),
  };
}

function isWorthAComment({ code, severity, accepted_by }: Problem): boolean {
  if (code === 'unverifiable' || accepted_by) return false;
  return severity !== 'note' || NOTES_WORTH_A_COMMENT.includes(code);
}

/**
 * A problem keeps its comment when the statement is moved or edited and the problem stays. A rewrite of an edited statement
 * is a new proposal, and needs new lines to be applied to.
 */
function matchComments(reported: Reported[], existing: OwnComment<'finding'>[]): Map<Reported, OwnComment<'finding'>> {
  type Test = (ours: Reported['marker'], posted: Reported['marker']) => boolean;
  const unchanged: Test = (ours, posted) => ours.fingerprint === posted.fingerprint && ours.hash === posted.hash;
  const moved: Test = (ours, posted) => ours.hash !== '' && ours.hash === posted.hash && ours.code === posted.code;
  const edited: Test = (ours, posted) =>
    ours.code === posted.code &&
    ours.code !== 'faster_rewrite' &&
    (ours.fingerprint === posted.fingerprint || ours.statement === posted.statement);

  const free = new Set(existing);
  const matches = new Map<Reported, OwnComment<'finding'>>();
  for (const test of [unchanged, moved, edited]) {
    for (const one of reported.filter((candidate) => !matches.has(candidate))) {
      const comment = [...free].find(({ marker }) => test(one.marker, marker));
      if (comment && free.delete(comment)) matches.set(one, comment);
    }
  }
  return matches;
}

/** Null when the problem may only be missing because its statement wasn't checked this time. */
function closingWord({ marker, path }: OwnComment<'finding'>, report: Report): string | null {
  if (report.silenced?.some(({ file, code }) => file === path && code === marker.code)) return 'Silenced';
  const finding = report.findings.find(({ statement_id }) => statement_id === marker.statement);
  const unchecked = finding?.problems.some(
    ({ code }) => ['unverifiable', 'query_fails', 'write_unverified'].includes(code) && code !== marker.code,
  );
  const skipped = report.skipped.some(
    ({ file, line }) => file === path && (!finding || (line >= finding.line && line <= finding.end_line)),
  );
  if (unchecked || skipped) return null;
  // A timing can come and go, so its absence is no proof of a fix.
  return ['faster_rewrite', 'missing_index', 'slower'].includes(marker.code) ? 'No longer reported' : 'Fixed';
}

function closedBody(conversation: Conversation, { marker, text }: OwnComment<'finding'>, verdict: string): string {
  const earlier = details('What was reported', text.replace(/^(`{3,})suggestion$/gm, '$1sql'));
  const whole = `**${verdict}**\n\n${earlier}`;
  return markedBody(conversation, { ...marker, state: FIXED }, (maxBytes) =>
    Buffer.byteLength(whole) <= maxBytes ? whole : `**${verdict}**`,
  );
}
