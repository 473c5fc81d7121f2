import { gapBehind, isCloneLimit } from '../../clone-provisioning/build/gap-behind.js';
import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Finding, Problem } from '../../schemas/finding.js';
import { UserError } from '../../schemas/user-error.js';
import { problem } from '../../schemas/new-problem.js';
import { sentence } from '../../schemas/wording.js';
import { plainLexemes } from '../../sql/tokens.js';
import { tryInFile } from './file-setup.js';
import { baseStatementLacking } from './missing-object.js';
import { lacksParamTypes } from './param-types.js';
import { skip, type StatementContext, type Subject } from './subject.js';

const WRITE_WORDS = ['insert', 'update', 'delete', 'merge'];

/** A statement that doesn't parse is taken for a read when it starts like one and names no write. */
export function mayWrite(finding: Finding): boolean {
  if (finding.class !== 'unknown') return finding.class !== 'SELECT';
  const words = plainLexemes(finding.sql ?? '').filter((word) => word !== '(');
  return (
    !['select', 'with', 'show', 'set', 'reset'].includes(words[0] ?? '') ||
    words.some((word) => WRITE_WORDS.includes(word))
  );
}

export function unverifiedWrite(why: string, sqlstate?: string): Problem {
  const action = 'Make it run on the clone, or have a maintainer review it and override the check.';
  return problem('write_unverified', `This write could not be verified. ${why}`, { action, sqlstate });
}

/** Why a failure is not this change's fault, if it isn't. */
async function excuse(
  subject: Subject,
  error: SqlError,
  testbed: Testbed,
  context: StatementContext,
): Promise<{ reason: string; why: string } | null> {
  const { before, after } = subject.change;
  const said = sentence(error.message);
  if (error.hitLimit) return { reason: 'timeout', why: `It was stopped at a limit: ${said}` };
  const gap = gapBehind(error, after.sql, testbed.gaps);
  if (gap)
    return {
      reason: 'schema_gap',
      why: `It needs a part of the schema that could not be built, from \`${gap.file}:${gap.line}\`: ${said}`,
    };
  if (isCloneLimit(error))
    return { reason: 'needs_privilege', why: `It needs more than the unprivileged clone gives: ${said}` };
  const failedBefore = before && (await tryInFile(before, 'base', context)).outcome.kind === 'failed';
  if (failedBefore)
    return { reason: 'fails_on_base', why: `It fails, and so did the version before this change: ${said}` };
  // An edit that makes a working statement need it is the change's own doing.
  const other = before ? undefined : await baseStatementLacking(error, after, context);
  const why = `It needs something that \`${other?.file}:${other?.line}\` uses already, and that the schema lacks: ${said}`;
  return other ? { reason: 'schema_gap', why } : null;
}

function fixFor({ fields }: SqlError, sql: string): string {
  const hasOddSpace = plainLexemes(sql).some((word) => !/^['"$]/.test(word) && word.includes('\u00a0'));
  if (hasOddSpace) return 'It holds a no-break space (U+00A0), which is no space to the engine. Use a plain one.';
  return fields.hint ?? 'Fix the statement.';
}

/** Records that a statement could not be planned or run, and whose fault that is. */
export async function reportFailure(
  subject: Subject,
  error: SqlError,
  testbed: Testbed,
  context: StatementContext,
): Promise<void> {
  const { finding, change } = subject;
  if (change.after.guessed) {
    return skip(
      subject,
      'dynamic_sql',
      `It is built at run time, and our reading of it fails: ${sentence(error.message)}`,
      context,
    );
  }
  if (lacksParamTypes(error, change.after.sql)) {
    return skip(
      subject,
      'dynamic_sql',
      `Its parameters need types from the driver, which we could not work out: ${sentence(error.message)}`,
      context,
    );
  }
  if (!context.hasSchema && error.code === '42P01') {
    throw new UserError(
      `No schema was found, and ${finding.file}:${finding.line} needs one: ${sentence(error.message)}`,
      'Name a SQL file or a folder of migrations with --schema, or with `schema` in .querydoc.yml.',
    );
  }
  const excused = await excuse(subject, error, testbed, context);
  const { syntaxError } = change.after;
  if (!excused) {
    const where = syntaxError && syntaxError.line !== finding.line ? `Line ${syntaxError.line}: ` : '';
    const verdict =
      error.code === '42601' && syntaxError ? 'This statement does not parse.' : 'This statement fails on the schema.';
    const message = `${verdict} ${where}${sentence(error.message)}`;
    finding.problems.push(
      problem('query_fails', message, { sqlstate: error.code, action: fixFor(error, change.after.sql) }),
    );
  }
  if (mayWrite(finding))
    finding.problems.push(unverifiedWrite(excused?.why ?? 'It could be neither explained nor run.', error.code));
  else if (excused)
    finding.problems.push(
      problem('unverifiable', `This statement was not checked. ${excused.why}`, { sqlstate: error.code }),
    );
  if (excused && !mayWrite(finding)) skip(subject, excused.reason, excused.why, context);
}
