import type { Engine, EngineOptions } from '../clone-provisioning/engine.js';
import { openEngine } from '../clone-provisioning/engines/open-engine.js';
import type { EngineName } from '../schemas/config.js';
import { Budget } from './budget.js';
import { describeUnexecuted } from './statements/unexecuted.js';
import type { Evidence, ReviewContext, ReviewEvidence, Work } from './work.js';

const DEFAULT_BUDGET_SECONDS = 60;

/** Runs each part of the work on an engine, which is started only when a part needs it. */
export async function gatherEvidence(work: Work, context: ReviewContext): Promise<ReviewEvidence> {
  const { source, config, options } = context;
  const engines = new Map<EngineName | undefined, Promise<Engine>>();
  const engineFor = (name = config.engine): Promise<Engine> => {
    const settings: EngineOptions = { ...options.engineOptions, engine: name ?? options.engineOptions?.engine };
    if (!engines.has(name)) engines.set(name, (options.borrowEngine ?? openEngine)(settings));
    return engines.get(name) as Promise<Engine>;
  };
  const share = (options.budgetSeconds ?? DEFAULT_BUDGET_SECONDS) / (work.databases.length + work.dbtRoots.length);

  try {
    const parts: Evidence[] = [await describeUnexecuted(work.unexecuted)];
    for (const database of work.databases) {
      const isDuck = [database.head?.dialect, ...database.changes.map(({ after }) => after?.dialect)].includes(
        'duckdb',
      );
      // The engine boots while the verifier's code loads.
      const [engine, { reviewDatabase }] = await Promise.all([
        engineFor(config.engine ?? (isDuck && database.head?.dialect !== 'postgres' ? 'duckdb' : undefined)),
        import('./review-database.js'),
      ]);
      parts.push(await reviewDatabase(database, engine, new Budget(share, options.signal), context));
    }
    for (const root of work.dbtRoots) {
      const { reviewDbt } = await import('./dbt/review-dbt.js');
      const data = await (await import('./open-databases.js')).dataOf(source.head, context);
      const { seed = 1, onProgress } = options;
      const deadline = Date.now() + share * 1000;
      const openDuck = (): Promise<Engine> => engineFor('duckdb');
      parts.push(
        await reviewDbt({
          source,
          root,
          openEngine: openDuck,
          data,
          variables: config.variables,
          seed,
          deadline,
          onProgress,
        }),
      );
    }
    const first = await [...engines.values()][0];
    return {
      findings: parts.flatMap((part) => part.findings),
      skipped: parts.flatMap((part) => part.skipped),
      notes: [...new Set(parts.flatMap((part) => part.notes))],
      engine: first ? { name: first.name, version: (await first.version()).label } : null,
    };
  } finally {
    if (!options.borrowEngine)
      await Promise.allSettled([...engines.values()].map(async (engine) => (await engine).close()));
  }
}
