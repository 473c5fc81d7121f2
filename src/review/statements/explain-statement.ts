import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Finding } from '../../schemas/finding.js';
import { classify } from '../../sql/classify.js';
import { tryParse, type Node } from '../../sql/parse.js';
import { typeOf } from '../../sql/walk.js';
import { planFamily } from '../../verify/statement/plan.js';
import { lockNote } from '../lock-note.js';
import { newFinding } from '../new-finding.js';
import { sentence } from '../../schemas/wording.js';
import type { LiveChange } from '../work.js';
import { tryInFile } from './file-setup.js';
import { reportFailure, unverifiedWrite } from './report-failure.js';
import { skip, type StatementContext, type Subject } from './subject.js';
import { tryStatement, type Outcome } from './try-statement.js';
import { unboundedWrites } from './unbounded-write.js';

const MAX_VARIANTS = 16;
const ALREADY_THERE = ['42P07', '42710', '42701', '42723', '42P06'];

function reportPassedOver(subject: Subject, tree: Node | null, context: StatementContext): void {
  const why = 'It acts on the whole server, which a clone does not allow.';
  const onlySetsUp =
    tree && /^(Create|Grant|AlterRole|AlterOwner|AlterDefault|AlterTable|VariableSet|Comment)/.test(typeOf(tree));
  if (onlySetsUp) skip(subject, 'needs_privilege', why, context);
  else subject.finding.problems.push(unverifiedWrite(why));
}

/** Two branches that we combined may never be taken together, so a failing one is named and not blamed. */
async function explainVariants(subject: Subject, context: StatementContext): Promise<void> {
  for (const { sql } of subject.change.after.variants.slice(0, MAX_VARIANTS)) {
    const outcome = await tryStatement(subject.runnable?.testbed ?? context.head, sql);
    if (outcome.kind !== 'failed') continue;
    return skip(
      subject,
      'dynamic_sql',
      `One of its branches, as we read it, fails: ${sentence(outcome.error.message)}`,
      context,
    );
  }
}

/** DDL outside the migrations often repeats them, as an upgrade script does: it then belongs on the base. */
async function retryOnBase(
  outcome: Outcome,
  change: LiveChange,
  tree: Node | null,
  context: StatementContext,
): Promise<Outcome> {
  if (outcome.kind !== 'failed' || classify(tree) !== 'DDL' || context.base === context.head) return outcome;
  const onBase = await tryStatement(context.base, change.after.sql);
  return onBase.kind === 'failed' ? outcome : onBase;
}

/** PostgreSQL's parser does not know all of DuckDB's syntax. */
async function describeInDuckSyntax(finding: Finding, sql: string, testbed: Testbed): Promise<void> {
  const { describeDuckStatement } = await import('../../clone-provisioning/engines/duckdb/describe-statement.js');
  const described = await testbed.withSchema((clone) => describeDuckStatement(clone, sql));
  finding.class = described.class;
  finding.tables = described.tables;
  finding.lock_note = lockNote(null, described.class);
}

/** Has the engine plan or run one statement on the head schema. BEGIN and COMMIT give nothing to review. */
export async function explainStatement(change: LiveChange, context: StatementContext): Promise<Subject[]> {
  const tree = tryParse(change.after.sql);
  if (tree && 'TransactionStmt' in tree) return [];
  const { outcome: onHead, testbed } = await tryInFile(change.after, 'head', context);
  const outcome = await retryOnBase(onHead, change, tree, context);
  const finding = newFinding(change.after, change.change, testbed.catalog);
  finding.sql_before = change.before?.sql;
  if (!tree && testbed.engine.dialect === 'duckdb') await describeInDuckSyntax(finding, change.after.sql, testbed);
  const subject: Subject = { change, finding, runnable: null };

  if (outcome.kind === 'passed over') reportPassedOver(subject, tree, context);
  else if (outcome.kind !== 'failed') finding.executed = true;
  else if (finding.class === 'DDL' && ALREADY_THERE.includes(outcome.error.code) && !context.options.looseFiles) {
    skip(
      subject,
      'copy_of_schema',
      `It makes what the schema has already: ${sentence(outcome.error.message)}`,
      context,
    );
  } else await reportFailure(subject, outcome.error, testbed, context);

  if (outcome.kind === 'planned') {
    finding.sql = outcome.sql;
    finding.plan_family_original = planFamily(outcome.plan);
    subject.runnable = {
      side: { sql: outcome.sql, paramNames: change.after.paramNames },
      columns: outcome.columns,
      testbed,
    };
    await explainVariants(subject, context);
  }
  const isWhole = !change.after.guessed && change.after.variants.length === 0;
  if (tree && isWhole) finding.problems.push(...unboundedWrites(tree, testbed.catalog));
  return [subject];
}
