import { SqlError } from '../../../clone-provisioning/engine.js';
import { inBuildOrder, type ModelGraph, type SideName } from '../../../discovery/dbt/model-graph.js';
import { tryStatement } from '../../attempts/try-statement.js';
import type { Attempt, Excuse } from '../../comparison/comparison.js';
import type { Cut } from './cut-graph.js';
import { affectedChain, modelSql } from './model-sql.js';

/** Other warehouses take these as bare words, which DuckDB looks for among the columns. */
const FOREIGN_WORDS =
  /column "(year|quarter|month|week|isoweek|day|dayofweek|hour|minute|second|sysdate|current_\w+|safe|offset)s?"/i;

/** A name that dbt could not resolve either. A package may bring names that we never see. */
function isMissing(graph: ModelGraph, side: SideName, name: string): boolean {
  const has = (which: SideName): boolean => {
    const { project, models } = graph[which];
    return [models, project.seeds, project.sources, project.others].some((names) => names.has(name));
  };
  return !has(side) && (has('base') || !graph[side].project.usesPackages);
}

/** Whether every seed and source above a model has a file of rows. */
export function hasRows(graph: ModelGraph, side: SideName, name: string, { withRows }: Cut): boolean {
  const { models } = graph[side];
  return inBuildOrder(models, [name]).every(({ reads }) => reads.every((one) => models.has(one) || withRows.has(one)));
}

function excuseFor(error: SqlError, isWhole: boolean, runsOnDuckDb: boolean): Excuse | undefined {
  const because = (reason: string, why: string): Excuse => ({ reason, why: `${why}: ${error.message}` });
  if (!isWhole) return because('schema_gap', 'It fails on sources that have only their declared columns');
  const isUnknownAlias = error.message.startsWith('Referenced table');
  if (error.is('permission', 'missing_table', 'missing_schema') && !isUnknownAlias)
    return because('schema_gap', 'It reads what a clone does not have');
  const isWrongAnywhere = (error.is('missing_column') || isUnknownAlias) && !FOREIGN_WORDS.test(error.message);
  return runsOnDuckDb || isWrongAnywhere
    ? undefined
    : because('other_dialect', 'It may be written for another warehouse. DuckDB says');
}

/** Plans one side of a model. Gives an excuse when something that it needs is out of our reach. */
export async function tryModel(graph: ModelGraph, side: SideName, name: string, cut: Cut): Promise<Attempt | Excuse> {
  const { models, project } = graph[side];
  const above = inBuildOrder(models, [name]);
  const unrendered = above.find((model) => model.unrendered);
  if (unrendered)
    return {
      reason: 'dynamic_sql',
      why: `The model ${unrendered.name} could not be rendered: ${unrendered.unrendered}.`,
    };
  const missing = models.get(name)?.reads.find((one) => isMissing(graph, side, one));
  const isCircle = above.some(({ reads }) => reads.includes(name));
  const fault = isCircle ? 'It depends on itself' : missing && `It reads \`${missing}\`, which is not in the project`;
  if (fault) return { kind: 'failed', error: new SqlError(fault, 'missing_table') };
  const gap = above
    .flatMap(({ reads }) => reads)
    .find((one) => cut.gaps.has(one) && !(models.has(one) && graph.affected.has(one)));
  if (gap) return { reason: 'schema_gap', why: cut.gaps.get(gap) ?? '' };

  const attempt = await tryStatement(cut.empty, modelSql(graph, side, name));
  if (attempt.kind !== 'failed') return attempt;
  for (const { name: input } of affectedChain(graph, side, name).slice(0, -1))
    if ((await tryStatement(cut.empty, modelSql(graph, side, input))).kind === 'failed')
      return { reason: 'upstream_fails', why: `It reads ${input}, which fails.` };
  return { ...attempt, excuse: excuseFor(attempt.error, hasRows(graph, side, name, cut), project.runsOnDuckDb) };
}
