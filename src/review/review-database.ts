import type { Budget } from './budget.js';
import { CHECKS } from './checks/registry.js';
import type { DatabaseContext, Found } from './comparison/database.js';
import { type Findings, assemble } from './findings/assemble.js';
import { gapNote } from './findings/gap-note.js';
import { runChecks } from './run-checks.js';
import { STATEMENT_SOURCES } from './sources/registry.js';

/** Every source finds its comparisons, the checks judge them, and the assembler makes the findings. */
export async function reviewDatabase(context: DatabaseContext, budget: Budget): Promise<Findings> {
  const { base, head, schemaChange } = context;
  const found: Required<Found> = { comparisons: [], skipped: [], notes: [] };
  for (const source of [...STATEMENT_SOURCES, ...(context.sources ?? [])]) {
    const { comparisons, skipped = [], notes = [] } = await source(context, found.comparisons);
    found.comparisons = [...found.comparisons, ...comparisons];
    found.skipped.push(...skipped);
    found.notes.push(...notes);
  }
  const judged = await runChecks(CHECKS, found.comparisons, context, budget);
  const notes = [...gapNote(base), ...base.notes, ...head.notes, ...(schemaChange?.notes ?? []), ...found.notes];
  return assemble({ ...found, notes }, judged, base.catalog);
}
