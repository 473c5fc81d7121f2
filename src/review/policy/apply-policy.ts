import type { ChangeSource } from '../../extract/change-source.js';
import type { StatementChange } from '../../extract/statement.js';
import type { Config } from '../../schemas/config.js';
import type { Finding, Problem } from '../../schemas/finding.js';
import { isAcceptable, SEVERITIES } from '../../schemas/problem-codes.js';
import type { Report, Silenced, Skipped } from '../../schemas/report.js';
import type { Acceptance } from '../config/review-options.js';
import type { Evidence } from '../findings/assemble.js';
import { claimsSameRows, heldToClaim } from './claims.js';
import { ignoresFor, silencerOf } from './ignores.js';

interface Policy {
  source: ChangeSource;
  config: Config;
  changes: StatementChange[];
  accepted: Acceptance[];
}

interface Weighed {
  finding: Finding;
  silenced: Silenced[];
  /** An error was silenced that a person should still see, so the check can't simply pass. */
  needsLook: boolean;
}

function docsLink({ code }: Problem): string {
  return `${process.env.QUERYDOC_DOCS_URL?.replace(/\/$/, '') || 'docs'}/problems.md#${code}`;
}

/** What was run of a guessed statement is partly our reading, so it can't fail a check. */
function softened(problem: Problem): Problem {
  return { ...problem, severity: problem.code === 'protected_filter_changed' ? 'warning' : 'note' };
}

/** For an inferred key the check itself gives only a warning. */
function isProtected({ code, severity }: Problem): boolean {
  return code === 'protected_filter_changed' && severity === 'error';
}

/** What ran was a translation, so it can't fail a check either, whatever the config says. */
function asTranslated(problem: Problem, { translated_from: warehouse }: Finding): Problem {
  if (!warehouse) return problem;
  const message = `${problem.message} The SQL was translated from ${warehouse} and run on DuckDB.`;
  return { ...problem, message, severity: problem.severity === 'error' ? 'warning' : problem.severity };
}

function withAcceptance(problem: Problem, finding: Finding, accepted: Acceptance[]): Problem {
  const acceptance = accepted.find(
    ({ statementId, contentHash }) => statementId === finding.statement_id && contentHash === finding.content_hash,
  );
  return acceptance && isAcceptable(problem.code)
    ? { ...problem, severity: 'note', accepted_by: acceptance.by, action: undefined }
    : problem;
}

function humanAction(finding: Finding, skipped: Skipped[]): string {
  const [worst] = finding.problems.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const isUnchecked = skipped.some(({ file, line }) => file === finding.file && line === finding.line);
  if (worst?.accepted_by) return `None needed: ${worst.accepted_by} marked it as intended.`;
  if (worst?.action) return worst.action;
  if (worst?.code === 'faster_rewrite') return 'Apply the rewrite if you agree with it.';
  if (isUnchecked || worst?.code === 'unverifiable') return 'Review it by hand: it was not fully checked.';
  if (worst) return 'Confirm that this is intended.';
  return finding.change === 'removed' ? 'Confirm that nothing still calls it.' : finding.human_action;
}

async function weigh(
  finding: Finding,
  skipped: Skipped[],
  { source, config, changes, accepted }: Policy,
): Promise<Weighed> {
  const change = changes.find(({ after }) => after?.id === finding.statement_id);
  const ignores = finding.problems.length > 0 ? await ignoresFor(finding, change, source) : [];
  const isClaimed = claimsSameRows(source) || Boolean(change?.after?.directives.sameRows);
  const weighed: Weighed = { finding: { ...finding, problems: [] }, silenced: [], needsLook: false };
  for (const observed of finding.problems) {
    const held = isClaimed && finding.change !== 'added' ? heldToClaim(observed, finding.rows) : observed;
    const claimed = change?.after?.guessed ? softened(held) : held;
    const chosen = config.severity?.[claimed.code] ?? claimed.severity;
    const problem = withAcceptance(
      asTranslated(
        { ...claimed, severity: chosen === 'off' ? claimed.severity : chosen, docs: docsLink(claimed) },
        finding,
      ),
      finding,
      accepted.filter(({ byAuthor }) => !(byAuthor && isProtected(observed))),
    );
    const ignore =
      isProtected(observed) || problem.code === 'write_unverified' ? undefined : silencerOf(problem, ignores);
    if (chosen !== 'off' && !ignore) {
      weighed.finding.problems.push(problem);
      continue;
    }
    const { code, severity, message } = problem;
    const by = chosen === 'off' ? 'config' : 'comment';
    weighed.silenced.push({
      file: finding.file,
      line: finding.line,
      code,
      severity,
      message,
      by,
      reason: ignore?.reason ?? null,
    });
    weighed.needsLook ||=
      code === 'write_unverified' || (by === 'comment' && severity === 'error' && Boolean(ignore?.isNew));
  }
  if (!weighed.finding.problems.some(({ code }) => code === 'faster_rewrite')) weighed.finding.rewrite = null;
  weighed.finding.human_action = humanAction(weighed.finding, skipped);
  return weighed;
}

function conclude(weighed: Weighed[], skipped: Skipped[]): Report['conclusion'] {
  const problems = weighed.flatMap(({ finding }) => finding.problems);
  if (problems.some(({ severity }) => severity === 'error')) return 'failure';
  const isDoubtful = problems.some(
    ({ severity, code }) => severity === 'warning' || code === 'unverifiable' || code === 'write_unverified',
  );
  return isDoubtful || skipped.length > 0 || weighed.some(({ needsLook }) => needsLook) ? 'neutral' : 'success';
}

/** Turns evidence into a verdict: claims, the config's severities, acceptances and ignore comments. */
export async function applyPolicy({ findings, skipped, notes, engine }: Evidence, policy: Policy): Promise<Report> {
  const inOrder = findings.toSorted((a, b) => a.file.localeCompare(b.file, 'en', { numeric: true }) || a.line - b.line);
  const weighed = await Promise.all(inOrder.map((finding) => weigh(finding, skipped, policy)));
  return {
    schema_version: 1,
    conclusion: conclude(weighed, skipped),
    findings: weighed.map(({ finding }) => finding),
    skipped,
    silenced: weighed.flatMap(({ silenced }) => silenced),
    engine,
    notes,
    show_user_rows: policy.config.show_user_rows ?? false,
  };
}
