import type { ObservedDeploy } from '../../../migrations/deploy/schema-change.js';
import type { ObservedStep } from '../../../migrations/observe/observer.js';
import type { ScriptStatement } from '../../../migrations/observe/script-statements.js';
import type { Judged, Result } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';
import type { Database } from '../../comparison/database.js';

export function isObserved({ script }: Comparison): boolean {
  return script?.step !== undefined;
}

export function stepOf({ script }: Comparison): ObservedStep {
  return script?.step as ObservedStep;
}

export function deployOf({ schemaChange }: Database): ObservedDeploy {
  return schemaChange?.observed as ObservedDeploy;
}

export function isBuilt({ script: { file }, line }: ScriptStatement, { head }: Database): boolean {
  return !head.gaps.some((gap) => gap.file === file && gap.line === line);
}

/** A script that replaces removed ones is meant for new databases: it fails on the base, and passes on a new one. */
export function isSquash({ outcome, error, statement }: ObservedStep, database: Database): boolean {
  const replacesOthers = Boolean(database.schemaChange?.plan.removed.length);
  return (
    outcome === 'failed' && error !== null && error.blamesStatement && replacesOthers && isBuilt(statement, database)
  );
}

/** Puts results at the comparisons of their steps. */
export function atSteps(comparisons: Comparison[], results: [ObservedStep | undefined, Result][]): Judged[] {
  return results.flatMap(([step, result]) => {
    const comparison = comparisons.find((one) => stepOf(one) === step);
    return comparison ? { comparison, result } : [];
  });
}
