import { listed } from '../../../clone-provisioning/data/loading/match-names.js';
import { compareStatements } from '../../../verify/compare.js';
import { compareColumns } from '../../../verify/statement/columns.js';
import { isBroken } from '../../attempts/across-schemas.js';
import { skip, type CheckContext, type JointCheck, type Judged, type Result } from '../../comparison/check.js';
import { isPlanned, textOf, type Comparison, type Downstream } from '../../comparison/comparison.js';
import { brokenBy } from '../statements/failure.js';

const WORDING = {
  rows: ['Rows also change downstream in', 'Its rows change.'],
  columns: ['Columns also change downstream in', 'Its columns change.'],
  breaks: ['Downstream, it breaks', 'It no longer builds.'],
  unchecked: ['Not checked downstream:', 'It could not be compared.'],
} as const;

type Effect = keyof typeof WORDING | 'none';

async function effectOn({ compare }: Downstream, { deadline }: CheckContext): Promise<[Effect, Result?]> {
  if (Date.now() > (deadline ?? 0))
    return ['unchecked', skip('budget', 'The budget ran out before this downstream model was built.')];
  const { before, after, cause } = await compare();
  if (cause && after?.attempt.kind === 'failed' && isBroken({ before, after }))
    return ['breaks', brokenBy(cause, after.attempt.error)];
  if (!isPlanned(before) || !isPlanned(after)) return ['unchecked'];
  const pair = { before: textOf(before), after: textOf(after) };
  const { verdict } = await compareStatements(after.testbed, pair, { search: false });
  if (verdict === 'different') return ['rows'];
  if (compareColumns(before.attempt.columns, after.attempt.columns)) return ['columns'];
  return [verdict === 'same' ? 'none' : 'unchecked'];
}

function consequenceOf(downstream: Downstream[], effects: Map<string, Effect>): Result['consequence'] {
  const groups = Object.entries(WORDING).flatMap(([kind, [lead, note]]) => {
    const models = downstream.filter(({ name }) => effects.get(name) === kind);
    return models.length > 0 ? { lead, note, models } : [];
  });
  if (groups.length === 0) return { message: 'No model downstream changes on these rows.' };
  return {
    message: groups.map(({ lead, models }) => `${lead} ${listed(models.map(({ name }) => `\`${name}\``))}.`).join(' '),
    related: groups.flatMap(({ note, models }) => models.map(({ file }) => ({ file, line: 1, note }))),
  };
}

/** Follows a changed dbt model to those that read it. One of them gets a finding only if it breaks. */
export const downstreamModels: JointCheck = {
  doing: 'Building the models downstream of',
  stage: 'correctness',
  appliesTo: ({ downstream = [], change, after }) =>
    downstream.length > 0 && (change === 'removed' || isPlanned(after)),
  async runAll(comparisons, context) {
    const mayReachOthers = (comparison: Comparison): boolean => {
      const { evidence, problems } = context.resultOf(comparison);
      return problems.length > 0 || evidence.rows?.verdict !== 'same';
    };
    const [judged, effects] = [[] as Judged[], new Map<string, Effect>()];
    for (const comparison of comparisons.filter(mayReachOthers)) {
      const { downstream = [] } = comparison;
      for (const model of downstream.filter(({ name }) => !effects.has(name))) {
        const [effect, result] = await effectOn(model, context);
        effects.set(model.name, effect);
        if (result && model.untried) judged.push({ comparison: model.untried, result });
      }
      judged.push({ comparison, result: { consequence: consequenceOf(downstream, effects) } });
    }
    return judged;
  },
};
