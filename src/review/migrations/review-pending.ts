import { actsOnServer } from '../../clone-provisioning/build/server-statements.js';
import type { ObservedStep } from '../../migrations/observe/observer.js';
import { statementsOf, type ScriptStatement } from '../../migrations/observe/script-statements.js';
import { counted } from '../../schemas/counted.js';
import type { Finding, Problem } from '../../schemas/finding.js';
import type { Skipped } from '../../schemas/report.js';
import { engineWords } from '../../migrations/hazards/engine-words.js';
import type { HazardContext } from '../../migrations/hazards/hazard.js';
import { HAZARDS } from '../../migrations/hazards/registry.js';
import { featureBetween } from '../../migrations/hazards/version-features.js';
import { carryOf, type Carried } from '../../migrations/deploy/carry.js';
import { downProblem } from '../../migrations/deploy/check-downs.js';
import { meetsRows, searchFailingData } from '../../migrations/deploy/failing-data.js';
import { foldRepeats } from './fold-repeats.js';
import type { MigrationInput } from './migration-input.js';
import { observeMigrations, type Deploy, type Observation } from '../../migrations/deploy/observe-migrations.js';
import { findSafeWays } from '../../migrations/safe-way/find-safe-ways.js';
import { migrationTool } from '../../migrations/safe-way/tool-forms.js';
import { recordStep, type ScriptFindings } from './step-finding.js';
import { tableSizes } from '../../migrations/deploy/table-sizes.js';

/** The review of the migrations that the next deploy runs. */
export class PendingReview {
  readonly skipped: Skipped[] = [];
  readonly carried: Carried[] | null;
  readonly context: HazardContext;
  private readonly findings = new Map<ObservedStep, Finding>();
  private isSquash = false;

  private constructor(
    private readonly input: MigrationInput,
    private readonly deploy: Deploy,
    private readonly observation: Observation,
    context: Pick<HazardContext, 'engineMajor' | 'production'>,
  ) {
    const { base, statistics } = input;
    const { steps, values, watched } = observation;
    const sizeOf = tableSizes(base, statistics, watched);
    const schemaErrors = input.head.gaps.map(({ reason }) => reason);
    this.context = {
      ...context,
      steps,
      values,
      sizeOf,
      schemaErrors,
      catalog: base.catalog,
      hasUserData: base.hasUserData,
    };
    this.carried = carryOf(steps);
  }

  static async observe(
    input: MigrationInput,
    versions: Pick<HazardContext, 'engineMajor' | 'production'>,
  ): Promise<PendingReview> {
    const { base, plan } = input;
    const { engineMajor, production } = versions;
    const deploy: Deploy = {
      base,
      prelude: plan.prelude,
      scripts: new Map(plan.pending.map((script) => [script, statementsOf(script)])),
      gaps: [...base.gaps, ...plan.unread, ...input.head.gaps.filter(isMissingExtension)],
      needsNewerEngine: (statement) =>
        featureBetween({ statement, inBlock: false, catalog: base.catalog }, engineMajor, production?.major ?? 0) !==
        undefined,
    };
    return new PendingReview(input, deploy, await observeMigrations(deploy), versions);
  }

  /** The findings of statements that did not simply run, which the head's build has no more to say about. */
  get judged(): Set<Finding> {
    return new Set([...this.findings].filter(([step]) => step.outcome !== 'ran').map(([, finding]) => finding));
  }

  /** Adds a finding for every statement, with the problems that observation alone shows. */
  judge(all: ScriptFindings): void {
    const { steps, downFaults } = this.observation;
    for (const step of steps) {
      const finding = all.add(step.statement, 'added');
      recordStep(finding, step);
      finding.problems.push(...HAZARDS.flatMap((hazard) => hazard(step, this.context)));
      this.findings.set(step, finding);
      if (step.outcome === 'excused' && step.error) {
        const { words } = engineWords(step.error, this.context);
        this.skip(step.statement, 'schema_gap', `It needs something that the clone lacks. ${words}`);
      }
      if (step.outcome === 'ran' && step.statement.tree && actsOnServer(step.statement.tree)) {
        Object.assign(finding, { executed: false, migration: null, lock_note: 'locks not known: it was not run' });
        this.skip(
          step.statement,
          'needs_privilege',
          'It needs more than the unprivileged clone gives, so it was passed over.',
        );
      }
      if (step.outcome === 'failed') this.allowForSquash(finding);
      if (step.outcome === 'not_reached' && this.isSquash) finding.executed = this.isBuilt(finding);
    }
    foldRepeats(this.findings);
    const [first, ...rest] = steps.filter(({ outcome }) => outcome === 'not_reached');
    if (first) {
      const fate = this.isSquash ? 'ran on a new database only, so their locks are not known' : 'did not run';
      this.skip(first.statement, 'not_reached', `${counted(rest.length + 1, 'statement')} after the failure ${fate}.`);
    }
    for (const fault of downFaults) {
      const step = steps.find(({ statement }) => statement.script === fault.script);
      if (!step) continue;
      if ('unchecked' in fault)
        this.skip(
          step.statement,
          'down_unchecked',
          `Its down, and any earlier one, was not checked. ${fault.unchecked}`,
        );
      else this.findings.get(step)?.problems.push(downProblem(fault, this.context));
    }
  }

  async searchForFailures(): Promise<void> {
    const { base, deadline } = this.input;
    const { steps, passed } = this.observation;
    const { problems, cutShort } = await searchFailingData(base, steps, this.carried, deadline);
    for (const [step, finding] of this.findings) {
      const found = problems.get(step);
      if (!found) continue;
      finding.problems.unshift(found);
      finding.rows = found.rows ?? null;
    }
    const first = steps.find(meetsRows);
    if (!first || !passed) return;
    if (cutShort)
      this.skip(first.statement, 'budget', 'The search for data on which the migration fails did not finish.');
    if (!this.carried)
      this.skip(
        first.statement,
        'not_searched',
        "No failing data was searched for: the migration can't run in one transaction.",
      );
  }

  async adviseSafeWays(): Promise<void> {
    const { project, deadline } = this.input;
    const { schema } = this.observation;
    const blockingAt = (step: ObservedStep): Problem | undefined =>
      this.findings.get(step)?.problems.find(({ code }) => code === 'blocking_migration');
    if (!schema) return;
    const { ways, untried } = await findSafeWays(this.deploy, {
      context: this.context,
      wanted: this.context.steps.filter(blockingAt),
      schema,
      head: this.input.head.catalog,
      tool: migrationTool(project.tool),
      deadline,
    });
    for (const [step, way] of ways) Object.assign(blockingAt(step) ?? {}, way);
    if (untried[0]) this.skip(untried[0].statement, 'budget', 'No safe way was tried for this blocking migration.');
  }

  /** A script that replaces removed ones is meant for new databases, and there it passed. */
  private allowForSquash(finding: Finding): void {
    const failure = finding.problems.find(
      ({ code, sqlstate }) => code === 'migration_fails' && sqlstate?.startsWith('42'),
    );
    if (!failure || this.input.plan.removed.length === 0 || !this.isBuilt(finding)) return;
    this.isSquash = true;
    failure.severity = 'warning';
    failure.message += ' It passes on a new database, and fails on one that ran the removed migrations.';
    failure.action = 'Mark it as applied on existing databases.';
  }

  private isBuilt({ file, line }: Finding): boolean {
    return !this.input.head.gaps.some((gap) => gap.file === file && gap.line === line);
  }

  private skip({ script: { file }, line }: ScriptStatement, reason: string, detail: string): void {
    this.skipped.push({ file, line, reason, detail });
  }
}

/** Only the build knows which names an extension would have brought. */
function isMissingExtension({ reason }: { reason: string }): boolean {
  return /^extension ".*" is not available/.test(reason);
}
