import type { ResultColumn } from '../../../clone-provisioning/engine.js';
import { downstreamOf, inBuildOrder, SIDES, type ModelGraph } from '../../../discovery/dbt/model-graph.js';
import type { Model } from '../../../discovery/dbt/render-model.js';
import type { Skipped } from '../../../schemas/report.js';
import type { Attempt, Cause, Comparison, Side } from '../../comparison/comparison.js';
import type { Found } from '../../comparison/database.js';
import type { Cut } from './cut-graph.js';
import { hasTwoForms, modelSql, withRelations } from './model-sql.js';
import { hasRows, tryModel } from './try-model.js';

type Tried = { comparison: Comparison; skipped: Skipped[] };

/** DuckDB plans each trial anew, which takes some 10 ms. */
const TRIALS = 200;

const shownSql = (model: Model): string => (model.unrendered ? model.text : withRelations(model, (name) => name));

function untried(model: Model, change: Comparison['change']): Comparison {
  const { name, file, text, reads } = model;
  const place = {
    id: `${file}:${name}`,
    file,
    line: 1,
    endLine: text.trimEnd().split('\n').length,
    sql: shownSql(model),
  };
  const facts = { class: 'SELECT' as const, tables: reads.toSorted(), lock_note: 'a dbt model, which only reads' };
  return { place, change, before: null, after: null, facts, trials: TRIALS };
}

/** When a column came, went or moved, the rows are compared on those that both forms have. */
function sharedColumns(old: ResultColumn[], now: ResultColumn[]): string[] | undefined {
  const shared = old.map(({ name }) => name).filter((name) => now.some((column) => column.name === name));
  const isRenamed =
    old.length === now.length && old.every(({ name }, i) => !shared.includes(name) || now[i]?.name === name);
  return isRenamed || shared.length === 0 ? undefined : shared;
}

async function compareModel(graph: ModelGraph, cut: Cut, model: Model): Promise<Tried> {
  const { name, file, reads } = model;
  const old = graph.base.models.get(name);
  const comparison = untried(model, !old ? 'added' : old.hash === model.hash ? 'unchanged' : 'modified');
  const skip = (reason: string, detail: string): Tried => ({
    comparison,
    skipped: [{ file, line: 1, reason, detail }],
  });
  const after = await tryModel(graph, 'head', name, cut);
  if ('reason' in after) return skip(after.reason, after.why);
  if (after.kind === 'failed' && after.excuse) return skip(after.excuse.reason, after.excuse.why);
  const before = old && (await tryModel(graph, 'base', name, cut));
  if (before && 'reason' in before) return skip(before.reason, `Its old form was not built. ${before.why}`);

  const isFilled = SIDES.every((side) => hasRows(graph, side, name, cut));
  const edited = reads.find((one) => hasTwoForms(graph, one));
  const shared =
    before?.kind === 'planned' && after.kind === 'planned' ? sharedColumns(before.columns, after.columns) : undefined;
  const sideOf = (side: 'base' | 'head', attempt: Attempt): Side => {
    const sql = modelSql(graph, side, name, shared);
    const testbed = isFilled ? cut.filled : cut.empty;
    return {
      statement: { sql, paramNames: [] },
      testbed,
      attempt: attempt.kind === 'planned' ? { ...attempt, sql } : attempt,
    };
  };
  const cause: Cause = { name: 'The change', meaning: edited && `edits \`${edited}\``, pointAt: () => undefined };
  const sides = { before: before ? sideOf('base', before) : null, after: sideOf('head', after) };
  return {
    ...(edited && !isFilled
      ? skip('not_compared', `The change edits ${edited}, and another input has no rows to show the effect on.`)
      : { skipped: [] }),
    comparison: { ...comparison, ...sides, cause: comparison.change === 'unchanged' ? cause : undefined },
  };
}

/** The models that a change adds, edits or removes, and those that read a seed which it edits. */
export async function modelStatements(graph: ModelGraph, cut: Cut): Promise<Found> {
  const { base, head, changed } = graph;
  const isOwn = ({ name, reads }: Model): boolean => changed.has(name) || reads.some((one) => hasTwoForms(graph, one));
  const tried: Tried[] = [];
  const add = (name: string, { comparison, skipped }: Tried): void => {
    const downstream = downstreamOf([name], head.models)
      .flatMap((one) => (base.models.has(one) && head.models.get(one)) || [])
      .map((model) => ({
        name: model.name,
        untried: isOwn(model) ? null : untried(model, 'unchanged'),
        file: model.file,
        compare: async () => (await compareModel(graph, cut, model)).comparison,
      }));
    tried.push({ comparison: { ...comparison, downstream }, skipped });
  };
  for (const model of base.models.values())
    if (!head.models.has(model.name)) add(model.name, { comparison: untried(model, 'removed'), skipped: [] });
  for (const model of inBuildOrder(head.models).filter(isOwn)) add(model.name, await compareModel(graph, cut, model));
  return { comparisons: tried.map(({ comparison }) => comparison), skipped: tried.flatMap(({ skipped }) => skipped) };
}
