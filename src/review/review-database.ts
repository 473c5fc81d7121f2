import type { Budget } from './budget.js';
import { CHECKS } from './checks/registry.js';
import type { DatabaseContext, Found } from './comparison/database.js';
import { type Findings, assemble } from './findings/assemble.js';
import { gapNote } from './findings/gap-note.js';
import { runChecks } from './run-checks.js';
import { STATEMENT_SOURCES, UNIT_SOURCE } from './sources/registry.js';

/** Every source finds its comparisons, the checks judge them, and the assembler makes the findings. */
export async function reviewDatabase(
  context: DatabaseContext,
  budget: Budget,
): Promise<Findings & Pick<Found, 'replaces'>> {
  const { base, head, schemaChange } = context;
  const found: Required<Found> = { comparisons: [], skipped: [], notes: [], replaces: [] };
  for (const source of [...STATEMENT_SOURCES, ...(context.sources ?? []), UNIT_SOURCE]) {
    const { comparisons, skipped = [], notes = [], replaces = [] } = await source(context, found.comparisons);
    found.comparisons = [...found.comparisons, ...comparisons];
    found.skipped.push(...skipped);
    found.notes.push(...notes);
    found.replaces.push(...replaces);
  }
  const judged = await runChecks(CHECKS, found.comparisons, context, budget);
  const notes = [...gapNote(base), ...base.notes, ...head.notes, ...(schemaChange?.notes ?? []), ...found.notes];
  return { ...assemble({ ...found, notes }, judged, base.catalog), replaces: found.replaces };
}
