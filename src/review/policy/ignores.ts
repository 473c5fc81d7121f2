import type { ChangeSource } from '../../extract/change-source.js';
import { directivesAt } from '../../extract/directives.js';
import { readText } from '../../extract/read-text.js';
import type { Directives, StatementChange } from '../../extract/statement.js';
import type { Finding, Problem } from '../../schemas/finding.js';

export type Ignore = Directives['ignores'][number] & { isNew: boolean };

/** The comments that this statement, or its whole file, had before the change. */
async function oldIgnores(
  finding: Finding,
  change: StatementChange | undefined,
  source: ChangeSource,
): Promise<Directives['ignores']> {
  if (change?.before) return change.before.directives.ignores;
  const path = source.changed.find((file) => file.path === finding.file)?.previousPath ?? finding.file;
  const text = (await readText(source.base, path)) ?? '';
  const [{ extractFile }, { contentHash }] = await Promise.all([
    import('../../extract/files/extract-file.js'),
    import('../../sql/fingerprint.js'),
  ]);
  const { statements } = await extractFile(path, text);
  const same =
    finding.change === 'added'
      ? undefined
      : statements.find(({ id, sql }) => id === finding.statement_id || contentHash(sql) === finding.content_hash);
  return (same?.directives ?? directivesAt(text, 0)).ignores;
}

/** The ignore comments that hold for a finding, each marked with whether the change itself adds it. */
export async function ignoresFor(
  finding: Finding,
  change: StatementChange | undefined,
  source: ChangeSource,
): Promise<Ignore[]> {
  const { ignores } =
    change?.after?.directives ??
    directivesAt((await readText(source.head, finding.file)) ?? '', finding.line, finding.end_line);
  const old = ignores.length > 0 ? await oldIgnores(finding, change, source) : [];
  return ignores.map((ignore) => ({ ...ignore, isNew: !old.some(({ code }) => code === ignore.code) }));
}

/** A change may silence its own error only by naming the code and giving a reason. */
export function silencerOf(problem: Problem, ignores: Ignore[]): Ignore | undefined {
  const matching = ignores.filter(({ code }) => code === null || code === problem.code);
  return (
    matching.find(({ isNew }) => !isNew) ??
    matching.find(({ code, reason }) => problem.severity !== 'error' || (code !== null && reason !== null))
  );
}
