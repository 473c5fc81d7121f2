import type { Clone } from '../../clone-provisioning/engine.js';
import type { Catalog } from '../../sql/catalog.js';
import { explain, planFamily } from '../../verify/statement/plan.js';
import { unverifiable } from '../../verify/run/verdict.js';
import { problem } from '../../schemas/new-problem.js';
import { sentence } from '../../schemas/wording.js';
import type { Findings } from '../findings/assemble.js';
import { compareModels, type Comparison } from './compare-models.js';
import { differenceProblems, modelFinding, shownSql, type Effect } from './model-finding.js';
import { downstreamOf, type ModelGraph } from './model-graph.js';
import type { Model } from './render-model.js';
import type { Outcome, Warehouse } from './warehouse.js';

interface Result {
  before: Outcome | null;
  after: Outcome;
  comparison: Comparison | null;
}

const isBroken = ({ before, after }: Result): boolean =>
  after.status === 'failed' && (before?.status ?? 'built') === 'built';

/** Builds and compares the models that a change reaches, and adds what it finds to `evidence`. */
export class ModelReviewer {
  private readonly results = new Map<string, Result>();
  private readonly overBudget = new Set<string>();

  constructor(
    private readonly venue: { clone: Clone; catalog: Catalog; warehouse: Warehouse; deadline: number },
    private readonly graph: ModelGraph,
    private readonly evidence: Findings,
  ) {}

  /** For a model that was edited or added, or that reads a seed which was. */
  async reviewChanged(model: Model): Promise<void> {
    const old = this.graph.base.models.get(model.name);
    const result = await this.resultOf(model);
    const { before, after, comparison } = result;
    const finding = modelFinding(model, !old ? 'added' : old.hash === model.hash ? 'unchanged' : 'modified');
    this.evidence.findings.push(finding);
    if (old && old.hash !== model.hash) finding.sql_before = shownSql(old);
    if (after.status !== 'built') return this.reportUnbuilt(model, result);
    finding.executed = true;
    finding.plan_family_original = planFamily(await explain(this.venue.clone, after.sql));
    if (!before) return;
    const rows = unverifiable('error', 'The old model could not be built.');
    const found = comparison ?? { columns: null, rows };
    finding.rows = found.rows;
    const isSame = found.rows.verdict === 'same' && !found.columns;
    if (!isSame) finding.problems.push(...differenceProblems(found, await this.effectsBelow(model)));
  }

  /** For a model further down. It gets a finding only if it breaks; changed rows are named where they start. */
  async reviewDownstream(model: Model): Promise<void> {
    if (!this.mayDiffer(model)) return;
    if (!this.results.has(model.name) && Date.now() > this.venue.deadline) {
      this.overBudget.add(model.name);
      return this.skip(model, 'budget', 'The budget ran out before this downstream model was built.');
    }
    const result = await this.resultOf(model);
    if (isBroken(result)) this.evidence.findings.push(modelFinding(model, 'unchanged'));
    if (result.after.status !== 'built') this.reportUnbuilt(model, result);
  }

  private skip({ file }: Model, reason: string, detail: string): void {
    this.evidence.skipped.push({ file, line: 1, reason, detail });
  }

  /** Adds to the last finding, which is the model's own when it is broken. */
  private reportUnbuilt(model: Model, result: Result): void {
    const { after } = result;
    if (after.status === 'skipped') this.skip(model, after.reason, after.detail);
    if (after.status !== 'failed') return;
    if (!isBroken(result))
      return this.skip(model, 'schema_gap', `It fails, and did not build before either: ${after.message}`);
    const message = `The model \`${model.name}\` ${result.before ? 'no longer builds' : 'does not build'}. ${sentence(after.message)}`;
    this.evidence.findings
      .at(-1)
      ?.problems.push(
        problem('query_fails', message, { sqlstate: after.sqlstate, action: 'Fix the model, or what it reads.' }),
      );
  }

  /** False when all that it reads was found the same, or is already reported as not built. */
  private mayDiffer({ reads }: Model): boolean {
    return reads.some((name) => {
      const { after, comparison } = this.results.get(name) ?? {};
      if (comparison) return comparison.columns !== null || comparison.rows.verdict !== 'same';
      return after ? after.status === 'built' : this.graph.changed.has(name) || this.overBudget.has(name);
    });
  }

  private async resultOf(model: Model): Promise<Result> {
    const known = this.results.get(model.name);
    if (known) return known;
    const { clone, catalog, warehouse } = this.venue;
    const before = this.graph.base.models.has(model.name) ? await warehouse.build('base', model.name) : null;
    const after = await warehouse.build('head', model.name);
    const result: Result = { before, after, comparison: null };
    this.results.set(model.name, result);
    if (before?.status !== 'built' || after.status !== 'built') return result;
    result.comparison = await compareModels(clone, catalog, before, after);
    // Rows that vary from run to run pass that on to all that reads them.
    for (const input of result.comparison.rows.verdict === 'different' ? this.affectedInputs(model) : [])
      if ((await this.resultOf(input)).comparison?.rows.reason === 'nondeterministic')
        result.comparison.rows = unverifiable(
          'nondeterministic',
          `It reads ${input.name}, whose rows vary from run to run.`,
        );
    return result;
  }

  private affectedInputs({ reads }: Model): Model[] {
    return reads
      .filter((name) => this.graph.affected.has(name))
      .flatMap((name) => this.graph.head.models.get(name) ?? []);
  }

  private async effectsBelow({ name }: Model): Promise<Effect[]> {
    const { head, base } = this.graph;
    const effects: Effect[] = [];
    for (const model of downstreamOf([name], head.models).flatMap(
      (one) => (base.models.has(one) && head.models.get(one)) || [],
    )) {
      const result =
        this.results.has(model.name) || Date.now() < this.venue.deadline ? await this.resultOf(model) : null;
      const { rows, columns } = result?.comparison ?? {};
      const seen =
        rows?.verdict === 'different' ? 'rows' : columns ? 'columns' : rows?.verdict === 'same' ? 'none' : 'unchecked';
      effects.push({ model, effect: result && isBroken(result) ? 'breaks' : seen });
    }
    return effects;
  }
}
