import { gapBehind, isCloneLimit } from '../../clone-provisioning/build/gap-behind.js';
import { SqlError } from '../../clone-provisioning/engine.js';
import { onlyIn, statementsOf, type ScriptStatement } from '../../migrations/observe/script-statements.js';
import type { SchemaGap, Script } from '../../discovery/project/schema-project.js';
import { counted } from '../../schemas/counted.js';
import type { Finding } from '../../schemas/finding.js';
import type { Skipped } from '../../schemas/report.js';
import { tableByKey } from '../../sql/catalog.js';
import { KEEP_A_COPY } from '../../migrations/hazards/data-loss.js';
import { nameList } from '../../schemas/name-list.js';
import { problem } from '../../schemas/new-problem.js';
import { sentence } from '../../schemas/wording.js';
import { wordsOf } from '../../sql/words.js';
import type { MigrationInput } from './migration-input.js';
import type { ScriptFindings } from './step-finding.js';

/** Stands for a script as a whole, when no statement of it is at fault. */
export function wholeScript(script: Script): ScriptStatement {
  return statementsOf(script)[0] ?? { script, sql: '', tree: null, line: script.line, endLine: script.line };
}

/** A finding for each statement that differs in a script that is built and not observed. There is at least one. */
export function addChangedStatements(findings: ScriptFindings, before: Script | null, after: Script | null): Finding[] {
  const added = onlyIn(after, before).map((one) => findings.add(one, before ? 'modified' : 'added'));
  const script = after ?? before;
  if (added.length === 0 && script) added.push(findings.add(wholeScript(script), after ? 'modified' : 'removed'));
  for (const finding of added) {
    finding.executed = after !== null;
    finding.lock_note = 'locks not known: it was built on a new database, not run on an existing one';
  }
  return added;
}

export function reviewHistory({ plan }: MigrationInput, findings: ScriptFindings): void {
  for (const { before, after } of plan.edited) {
    const message = 'This changes a merged migration. Databases that have run it will not get the change.';
    const action = 'Restore the file, and make the change in a new migration.';
    addChangedStatements(findings, before, after)[0]?.problems.push(problem('migration_edited', message, { action }));
  }
  const [first, ...others] = plan.removed;
  if (!first) return;
  const message = `This removes ${others.length ? counted(plan.removed.length, 'merged migration') : 'a merged migration'}. A new database may no longer match those that ran ${others.length ? 'them' : 'it'}.`;
  addChangedStatements(findings, first, null)[0]?.problems.push(
    problem('migration_edited', message, {
      action: 'Restore it and undo it in a new migration, unless you are squashing history.',
      related: others.slice(0, 10).map(({ file, line }) => ({ file, line, note: 'removed too' })),
    }),
  );
}

export function reviewOrder({ plan }: MigrationInput, findings: ScriptFindings): void {
  for (const { script, merged } of plan.outOfOrder) {
    const relation = script.id === merged.id ? 'has the same version as' : 'sorts before';
    const message = `This new migration ${relation} the merged \`${merged.file}\`. A database that has run that one may skip it, refuse it, or run it in another order than a new database does.`;
    const finding =
      findings.all.find(({ file, line }) => file === script.file && line >= script.line) ??
      findings.add(wholeScript(script), 'added');
    finding.problems.push(
      problem('migration_out_of_order', message, { action: 'Give it a version after the latest.' }),
    );
  }
}

/** A snapshot doesn't say how production gets there, but what it no longer has is gone. */
export function reviewSnapshots({ plan, base, head }: MigrationInput, findings: ScriptFindings): void {
  const changed = plan.snapshots.flatMap(({ before, after }) => addChangedStatements(findings, before, after));
  // With a new migration, the loss was observed there. With a new gap, the head is merely incomplete.
  if (changed.length === 0 || plan.pending.length > 0 || newGaps(base.gaps, head.gaps).length > 0) return;
  const lost = new Map<Finding | undefined, string[]>();
  for (const { key, name, kind, columns, partitionOf } of base.catalog.tables) {
    if ((kind !== 'table' && kind !== 'partitioned') || partitionOf) continue;
    const now = tableByKey(head.catalog, key)?.columns.map((column) => column.name);
    const gone = columns.filter((column) => !column.generated && !now?.includes(column.name));
    const finding = changed.find(({ sql = '' }) => wordsOf(sql).includes(name.toLowerCase())) ?? changed[0];
    if (gone.length > 0)
      lost.set(finding, [...(lost.get(finding) ?? []), ...(now ? gone.map((one) => `${key}.${one.name}`) : [key])]);
  }
  for (const [finding, names] of lost) {
    const message = `The schema no longer has ${nameList(names)}. Unless this is a rename, the stored values are lost when it is applied.`;
    finding?.problems.push(problem('data_loss', message, { action: KEEP_A_COPY }));
  }
}

/** Lines and files move, so gaps are matched by their reasons. */
export function newGaps(base: SchemaGap[], head: SchemaGap[]): SchemaGap[] {
  const known = base.map(({ reason }) => reason);
  return head.filter(({ reason }) => {
    const at = known.indexOf(reason);
    if (at >= 0) known.splice(at, 1);
    return at < 0;
  });
}

/** Reports what failed only when the head was built from nothing. `judged` holds what observation has spoken for. */
export function reviewBuild(input: MigrationInput, findings: ScriptFindings, judged: Set<Finding>): Skipped[] {
  const { project, base, head } = input;
  const skipped: Skipped[] = [];
  const earlier = [...base.gaps, ...project.gaps];
  for (const gap of newGaps(earlier, head.gaps)) {
    const script = project.scripts.findLast(({ file, line }) => file === gap.file && line <= gap.line);
    const statements = script ? statementsOf(script) : [];
    const statement = statements.findLast(({ line }) => line <= gap.line) ?? statements[0];
    const finding = findings.all.findLast(({ file, line }) => file === gap.file && line === statement?.line);
    const error = new SqlError(gap.reason, gap.sqlstate ?? '');
    const cause = statement && gapBehind(error, statement.sql, earlier);
    earlier.push(gap);
    // A script that hit a limit is left out whole, so its gap does not say which statement did.
    const isJudged = error.hitLimit
      ? [...judged].some(({ file }) => file === gap.file)
      : finding && judged.has(finding);
    if (isJudged) continue;
    if (!statement || cause || isCloneLimit(error)) {
      if (finding) finding.executed = false;
      skipped.push({ file: gap.file, line: gap.line, reason: 'schema_gap', detail: `Not built: ${gap.reason}` });
      continue;
    }
    const [code, verdict] = error.hitLimit
      ? (['write_unverified', 'This did not finish on the clone, so it is not verified.'] as const)
      : (['migration_fails', 'This fails when a new database is built.'] as const);
    (finding ?? findings.add(statement, 'unchanged')).problems.push(
      problem(code, `${verdict} The engine says: ${sentence(gap.reason)}`, {
        sqlstate: gap.sqlstate,
        action: 'Fix the statement, or what it depends on.',
      }),
    );
  }
  return skipped;
}
