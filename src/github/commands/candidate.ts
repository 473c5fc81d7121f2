import type { ChangeSource } from '../../extract/change-source.js';
import { findStatementChanges } from '../../extract/changes/statement-changes.js';
import { codeBlock, codeSpan, details, prose } from '../../report/markdown-text.js';
import { renderRows } from '../../report/rows-markdown.js';
import { describeTiming, sentence } from '../../schemas/wording.js';
import type { Attempt } from '../../schemas/optimization.js';
import type { CommandComment } from '../../schemas/job.js';
import type { Report } from '../../schemas/report.js';
import { UserError } from '../../schemas/user-error.js';
import { classify } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import { tablesOf } from '../../sql/tables.js';
import type { OwnComment } from '../publish/conversation.js';
import { looksLikeAName, namedBy, type SlashCommand } from './parse-command.js';
import { threadStatement } from './respond.js';

const MAX_LISTED = 20;

const VERDICTS: Record<Attempt['verdict'], string> = {
  ACCEPT: 'No difference was found, and the candidate is faster.',
  ROW_DIFF: 'The candidate returns different rows.',
  SCHEMA_DIFF: 'The candidate returns different columns.',
  NO_GAIN: 'No difference was found, but the candidate is not faster.',
  UNDER_GATE: 'No difference was found, but the gain is too small to count.',
  POLICY: 'The candidate may not replace this statement.',
  ERROR: 'The candidate could not be verified.',
};

/** The statement that a candidate is meant to replace: by thread, name or line, else by its tables. */
export async function findTarget(
  source: ChangeSource,
  comment: CommandComment,
  command: SlashCommand,
  own: OwnComment[],
): Promise<{ id: string; file: string }> {
  const inThread = threadStatement(comment, own);
  if (inThread && comment.inline) return { id: inThread, file: comment.inline.path };

  const { changes } = await findStatementChanges(source, { reviews: () => true });
  const all = changes.flatMap(({ after }) => (after ? [{ ...after, statement: after.id }] : []));
  const [word = ''] = command.words;
  const { path, line } = comment.inline ?? {};
  const covers = (one: (typeof all)[number], at: number): boolean => one.line <= at && at <= one.endLine;
  const [, file, lineInWord] = /^(.+):(\d+)$/.exec(word) ?? [];

  let chosen = namedBy(word, all);
  if (chosen.length === 0 && file) chosen = all.filter((one) => one.file === file && covers(one, Number(lineInWord)));
  if (chosen.length === 0 && !looksLikeAName(word)) {
    chosen = path ? all.filter((one) => one.file === path && (!line || covers(one, line))) : all;
  }
  if (chosen.length > 1) chosen = mostAlike(chosen, command.sql ?? '');
  if (chosen.length === 1) return chosen[0]!;

  if (all.length === 0)
    throw new UserError('This pull request adds or edits no statement to compare the candidate with.');
  const ids = all.slice(0, MAX_LISTED).map(({ id }) => `\`${id}\``);
  throw new UserError(
    'Which statement is the candidate for?',
    `Put one of these after \`/querydoc verify\`: ${ids.join(', ')}.`,
  );
}

/** Those of the candidate's class that share the largest part of their tables with it. */
function mostAlike<T extends { sql: string }>(statements: T[], candidate: string): T[] {
  const theirs = tryParse(candidate);
  const scores = statements.map(({ sql }) => {
    const ours = tryParse(sql);
    if (!ours || !theirs || classify(ours) !== classify(theirs)) return 0;
    const both = [...tablesOf(ours), ...tablesOf(theirs)];
    const distinct = new Set(both).size;
    return (both.length - distinct) / Math.max(distinct, 1);
  });
  const best = Math.max(...scores);
  return statements.filter((_, i) => best > 0 && scores[i] === best);
}

/** `report` is masked. */
export function candidateVerdict(report: Report, statement: string, head: string): string {
  const finding = report.findings.find(({ statement_id }) => statement_id === statement);
  const attempt = finding?.attempts?.find(({ source }) => source === 'candidate');
  const about = `<sub>${codeSpan(statement)} at ${head.slice(0, 7)}</sub>`;
  if (!attempt) {
    const why = finding
      ? finding.class === 'SELECT'
        ? (finding.problems.find(({ code }) => code === 'query_fails' || code === 'unverifiable')?.message ??
          'The review ended before it.')
        : 'querydoc never replaces a write, DDL or an unknown statement.'
      : 'That statement is not among those reviewed.';
    return `**The candidate was not run.** ${prose(why)}\n\n${about}`;
  }

  const { verdict, reason, rows, timing } = attempt;
  const witness = rows?.witness?.sql;
  return [
    `**${VERDICTS[verdict]}** ${prose(reason ? sentence(reason) : '')}`.trim(),
    rows?.verdict === 'different' ? renderRows(rows, { maskUserRows: !report.show_user_rows }) : '',
    timing ? prose(`Timing: ${describeTiming(timing)}.`) : '',
    witness ? details('The data', codeBlock(witness, 'sql')) : '',
    `${codeSpan(verdict)} ${about}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
