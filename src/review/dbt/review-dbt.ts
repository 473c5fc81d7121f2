import type { DataSource } from '../../clone-provisioning/data-source.js';
import { SqlError, type Engine } from '../../clone-provisioning/engine.js';
import type { ChangeSource } from '../../extract/change-source.js';
import type { Skipped } from '../../schemas/report.js';
import type { Findings } from '../findings/assemble.js';
import { foldersOf, readProjectFile } from './dbt-projects.js';
import { modelFinding } from './model-finding.js';
import { inBuildOrder, readModelGraph, seedFor, type ModelGraph } from './model-graph.js';
import { ModelReviewer } from './model-reviewer.js';
import { Warehouse } from './warehouse.js';

export interface DbtInput {
  source: ChangeSource;
  /** The folder of `dbt_project.yml`. */
  root: string;
  /** Gives a DuckDB engine, which the caller closes. It is not called when no model changed. */
  openEngine(): Promise<Engine>;
  /** Files named after source tables. */
  data?: DataSource;
  variables?: Record<string, unknown>;
  seed: number;
  /** A `Date.now()` after which no further downstream model is built. */
  deadline: number;
  onProgress?(message: string): void;
}

/** What changed and is never run: snapshots, tests, analyses, and the incremental branch of a model. */
async function neverRun({ source, root }: DbtInput, { base, head }: ModelGraph): Promise<Skipped[]> {
  const settings = (await readProjectFile(source.head, root)) ?? {};
  const folders = (['snapshots', 'tests', 'analyses'] as const).flatMap((kind) => foldersOf(root, settings, kind));
  const others = source.changed
    .filter(
      ({ path, status }) =>
        status !== 'removed' && /\.sql$/i.test(path) && folders.some((folder) => path.startsWith(folder)),
    )
    .map(({ path }) => ({ file: path, detail: 'Only the models of a dbt project are built.' }));
  const incremental = [...head.models.values()]
    .filter(({ name, incremental: words }) => words !== (base.models.get(name)?.incremental ?? ''))
    .map(({ file }) => ({
      file,
      detail: 'Models are built in full, so what it does on an incremental run was not checked.',
    }));
  return [...others, ...incremental].map((entry) => ({ ...entry, line: 1, reason: 'dynamic_sql' }));
}

/** Builds the models that a change reaches, before and after it, and compares them. */
export async function reviewDbt(input: DbtInput): Promise<Findings> {
  const graph = await readModelGraph(input.source, input.root, input.variables);
  const { base, head, changed, affected } = graph;
  const removed = [...base.models.values()].filter(({ name }) => !head.models.has(name));
  const evidence: Findings = {
    findings: removed.map((model) => modelFinding(model, 'removed')),
    skipped: await neverRun(input, graph),
    notes: [],
  };
  const reached = inBuildOrder(head.models).filter(({ name }) => affected.has(name));
  if (reached.length === 0) return evidence;
  const readsNewRows = (name: string): boolean => changed.has(name) && Boolean(seedFor(head.project, name));
  const edited = reached.filter(({ name, reads }) => changed.has(name) || reads.some(readsNewRows));
  const waiting = new Set([...edited, ...reached]);
  const engine = await input.openEngine();
  try {
    await engine.withClone(null, async (clone) => {
      const warehouse = new Warehouse({ clone, data: input.data, seed: input.seed }, graph);
      const reviewer = new ModelReviewer(
        { clone, catalog: await clone.dialect.readCatalog(clone), warehouse, deadline: input.deadline },
        graph,
        evidence,
      );
      for (const model of waiting) {
        input.onProgress?.(`Building the dbt model ${model.name}`);
        await (edited.includes(model) ? reviewer.reviewChanged(model) : reviewer.reviewDownstream(model));
        waiting.delete(model);
      }
    });
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    // A process that had to be killed takes the built models with it.
    const detail = `The build of the dbt project was ended: ${error.message}`;
    evidence.skipped.push(...[...waiting].map(({ file }) => ({ file, line: 1, reason: 'timeout', detail })));
  }
  return evidence;
}
