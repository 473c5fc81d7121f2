import type { Engine, EngineOptions } from '../clone-provisioning/engine.js';
import { openEngine } from '../clone-provisioning/engines/open-engine.js';
import type { Statement } from '../extract/statement.js';
import type { EngineName } from '../schemas/config.js';
import { Budget } from './budget.js';
import type { ReviewContext } from './comparison/database.js';
import type { AllWork } from './databases/registry.js';
import { type Evidence, type Findings, assemble } from './findings/assemble.js';
import { unexecutedStatements } from './sources/unexecuted-statements.js';
import { inSyntax } from '../sql/syntax.js';

const DEFAULT_BUDGET_SECONDS = 60;

/** Reviews each database on its engine, which is started only when one needs it. */
export async function gatherEvidence(work: AllWork, context: ReviewContext): Promise<Evidence> {
  const { options } = context;
  const engines = new Map<EngineName | undefined, Promise<Engine>>();
  const engineFor = (name: EngineName | undefined): Promise<Engine> => {
    const settings: EngineOptions = { ...options.engineOptions, engine: name ?? options.engineOptions?.engine };
    if (!engines.has(name)) engines.set(name, (options.borrowEngine ?? openEngine)(settings));
    return engines.get(name) as Promise<Engine>;
  };
  const server = (): Promise<Engine> => engineFor('postgres');
  const share = (options.budgetSeconds ?? DEFAULT_BUDGET_SECONDS) / work.databases.length;

  try {
    const parts: Findings[] = [];
    const replaced: Statement[] = [];
    for (const { engine: name, withDatabase } of work.databases) {
      // The engine boots while the verifier's code loads.
      const [engine, { reviewDatabase }] = await Promise.all([engineFor(name), import('./review-database.js')]);
      const budget = new Budget(share, options.signal);
      const review = (): ReturnType<typeof reviewDatabase> =>
        withDatabase(engine, (database) => reviewDatabase({ ...context, ...database, server }, budget));
      const { replaces = [], ...part } = await inSyntax(engine.dialect.syntax, review);
      parts.push(part);
      replaced.push(...replaces);
    }
    parts.unshift(assemble(await unexecutedStatements(work.unexecuted, context.source, replaced), []));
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
