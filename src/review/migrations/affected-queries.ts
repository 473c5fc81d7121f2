import { gapBehind } from '../../clone-provisioning/build/gap-behind.js';
import { SqlError } from '../../clone-provisioning/engine.js';
import type { Statement } from '../../extract/statement.js';
import { counted } from '../../schemas/counted.js';
import type { Finding, Problem } from '../../schemas/finding.js';
import type { Skipped } from '../../schemas/report.js';
import { isPlannable } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import { throughViews } from '../../sql/tables.js';
import { wordsOf } from '../../sql/words.js';
import { compareColumns } from '../../verify/statement/columns.js';
import { measurePair } from '../../verify/timing/measure.js';
import { planFamily } from '../../verify/statement/plan.js';
import { isSmall } from '../../migrations/hazards/blocking.js';
import type { HazardContext } from '../../migrations/hazards/hazard.js';
import { newFinding } from '../new-finding.js';
import { problem } from '../../schemas/new-problem.js';
import { lacksParamTypes } from '../statements/param-types.js';
import { describeTiming, sentence } from '../../schemas/wording.js';
import { goneNames } from '../../migrations/plan/gone-names.js';
import { findBrokenCommands, findHiddenBreakage } from './hidden-breakage.js';
import type { MigrationInput } from './migration-input.js';
import { shapesOn, type Outcome } from './query-shape.js';
import { compareAcrossMigration, type Untouched } from './changed-meaning.js';
import type { SchemaChanges } from '../../migrations/plan/schema-changes.js';

const SLOWER = 0.5;

/** Reviews the repository's queries against what a migration did to their tables. */
export class AffectedQueries {
  readonly findings: Finding[] = [];
  readonly skipped: Skipped[] = [];
  private before = new Map<string, Outcome>();
  private after = new Map<string, Outcome>();
  /** Timed last, since timing is what the budget limits. */
  private readonly suspects: Untouched[] = [];
  private readonly planned: Untouched[] = [];

  /** `causes` are the findings of the statements that changed the schema. */
  constructor(
    private readonly input: MigrationInput,
    private readonly changes: SchemaChanges,
    private readonly causes: Finding[],
  ) {}

  async plan(): Promise<void> {
    const { base, head, queries, changes } = this.input;
    const names = [...new Set([...this.changes.names, ...goneNames(this.input.plan, base.catalog)])];
    if (names.length === 0) return;
    const runsHere = ({ sql, dialect }: Statement): boolean => {
      const tree = tryParse(sql);
      return dialect === base.engine.dialect && tree !== null && isPlannable(tree);
    };
    const touched = new Set(changes.map(({ after }) => after?.id));
    const mentioning = (await queries('head', names)).filter(({ id }) => !touched.has(id));
    const untouched = mentioning.filter(runsHere);
    const replaced = changes.flatMap(({ before }) => before ?? []).filter(runsHere);
    const texts = [...untouched, ...replaced].flatMap(textsOf);
    this.after = await shapesOn(head, texts);
    this.before = await shapesOn(base, texts);
    const planned = untouched.filter(({ sql }) => !(this.after.get(sql) instanceof SqlError));
    const hidden = await findHiddenBreakage(
      this.input,
      planned.map(({ sql }) => sql),
    );
    for (const [sql, error] of hidden.errors) this.after.set(sql, error);
    for (const statement of planned.filter(({ sql }) => hidden.unreached.includes(sql)))
      this.skip(statement, 'budget', 'It was planned, but not run to try its constraints, functions and triggers.');
    const commands = await findBrokenCommands(this.input, mentioning);
    for (const [{ sql }, error] of commands) this.after.set(sql, error);
    for (const statement of [...untouched, ...commands.keys()]) this.reviewUntouched(statement);
    this.reviewDeployOrder(replaced);
  }

  /** `migration` is null when the change has no form that can run between two queries. */
  async compare(migration: string[] | null): Promise<void> {
    this.skipped.push(...(await compareAcrossMigration(this.input, this.planned, this.changes.redefined, migration)));
  }

  async time(sizeOf: HazardContext['sizeOf']): Promise<void> {
    const { base, head, deadline } = this.input;
    for (const { statement, finding } of this.suspects) {
      const stored = throughViews(finding.tables, base.catalog).filter(({ kind }) => kind !== 'view');
      if (stored.every(({ key }) => isSmall(key, { sizeOf }))) continue;
      const pair = { before: statement, after: statement };
      const measured = await measurePair(base, pair, { afterTestbed: head, deadline, isCoarse: true });
      if (!measured) {
        const reason = Date.now() > deadline ? 'budget' : 'not_timed';
        this.skip(statement, reason, 'The migration changes its plan, and it was not timed.');
        continue;
      }
      const { timing, planChange } = measured;
      finding.timing = timing;
      if (timing.verdict !== 'slower' || timing.speedup > SLOWER) continue;
      const message = `After the migration this statement is ${describeTiming(timing)}. ${planChange ?? ''}`.trim();
      finding.problems.push(
        problem('slower', message, {
          action: 'Keep the index that it used, or add one that serves it.',
          related: this.pointAt(this.causeOf(finding.tables, planChange ?? '')),
        }),
      );
    }
  }

  /** The error of a statement that works on the base and not on the head. */
  private breakage(statement: Statement): SqlError | undefined {
    return textsOf(statement)
      .filter((sql) => !(this.before.get(sql) instanceof SqlError))
      .map((sql) => this.after.get(sql))
      .find((outcome) => outcome instanceof SqlError);
  }

  /** The reason to skip a statement whose failure says nothing of the migration. */
  private excuse(error: SqlError, { sql }: Statement): string | null {
    if (error.hitLimit) return 'timeout';
    if (lacksParamTypes(error, sql)) return 'dynamic_sql';
    return gapBehind(error, sql, this.input.head.gaps) ? 'schema_gap' : null;
  }

  private reviewUntouched(statement: Statement): void {
    const { base } = this.input;
    const [before, after] = [this.before.get(statement.sql), this.after.get(statement.sql)];
    const error = this.breakage(statement);
    const finding = { ...newFinding(statement, 'unchanged', base.catalog), executed: true };
    if (error && !this.excuse(error, statement)) {
      const message = `The migration breaks this statement. PostgreSQL says (${error.code}): ${sentence(error.message)}`;
      finding.problems.push(
        problem('query_fails', message, {
          sqlstate: error.code,
          action: 'Change the statement too, or keep what it needs until nothing uses it.',
          related: this.pointAt(this.causeOf(finding.tables, error.message)),
        }),
      );
      this.findings.push(finding);
    } else if (after instanceof SqlError) {
      // It may mention a changed name by chance, and a failure on the base too is not this change's.
      if (!error && !finding.tables.some((key) => this.changes.tables.includes(key))) return;
      const reason = this.excuse(after, statement) ?? (statement.guessed ? 'dynamic_sql' : 'fails_on_base');
      this.skip(
        statement,
        reason,
        `It uses something that the migration changes, and can't be planned: ${after.message}`,
      );
    } else if (after) {
      finding.plan_family_original = planFamily(after.plan);
      this.findings.push(finding);
      if (!before || before instanceof SqlError) return;
      this.planned.push({ statement, finding });
      const shape = compareColumns(before.columns, after.columns);
      if (shape) {
        finding.problems.push(
          problem('columns_differ', `The migration changes what this statement returns. ${sentence(shape)}`, {
            action: 'Check the code that reads its result.',
            related: this.pointAt(this.causeOf(finding.tables, shape)),
          }),
        );
      }
      const mayBeSlower = finding.tables.some((key) => this.changes.mayBeSlower.includes(key));
      if (mayBeSlower && before.access !== after.access) this.suspects.push({ statement, finding });
    }
  }

  /** The base's code goes on running until the deploy has finished. Each statement at fault gets one problem. */
  private reviewDeployOrder(replaced: Statement[]): void {
    const byCause = new Map<Finding, { statement: Statement; error: SqlError }[]>();
    for (const statement of replaced) {
      const error = this.breakage(statement);
      if (!error || this.excuse(error, statement)) continue;
      const cause = this.causeOf(newFinding(statement, 'removed', this.input.base.catalog).tables, error.message);
      if (cause) byCause.set(cause, [...(byCause.get(cause) ?? []), { statement, error }]);
    }
    for (const [cause, broken] of byCause) {
      const verdict = `This breaks ${counted(broken.length, 'statement')} of the code that is running now.`;
      cause.problems.push(
        problem('deploy_order', `${verdict} The old code fails from the migration until the new code is deployed.`, {
          sqlstate: broken[0]?.error.code,
          action: 'Deploy code that works on both schemas first, and migrate in a later release.',
          related: broken.map(({ statement: { file, line }, error }) => ({
            file,
            line,
            note: `at the base: ${error.message}`,
          })),
        }),
      );
    }
  }

  /** The statement that best fits: one that names what the evidence quotes, then one on the same tables. */
  private causeOf(tables: string[], evidence: string): Finding | undefined {
    const quoted = wordsOf(evidence.match(/["`].*?["`]|\w+\.\w+/g)?.join(' ') ?? '');
    const reached = throughViews(tables, this.input.base.catalog).map(({ key }) => key);
    const fit = (cause: Finding): number => {
      const words = wordsOf(cause.sql ?? '');
      const removes = ['drop', 'rename'].some((word) => words.includes(word));
      const shares = cause.tables.some((key) => reached.includes(key));
      return 2 * quoted.filter((word) => words.includes(word)).length + Number(shares) + Number(removes) / 2;
    };
    return this.causes.toSorted((a, b) => fit(b) - fit(a))[0];
  }

  private pointAt(cause: Finding | undefined): Problem['related'] {
    return cause && [{ file: cause.file, line: cause.line, note: 'the change to the schema' }];
  }

  private skip({ file, line }: Statement, reason: string, detail: string): void {
    this.skipped.push({ file, line, reason, detail });
  }
}

function textsOf({ sql, variants }: Statement): string[] {
  return [sql, ...variants.map((variant) => variant.sql)];
}
