import type { SqlError } from '../../clone-provisioning/engine.js';
import type { ObservedStep } from '../observe/observer.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Problem } from '../../schemas/finding.js';
import type { Witness } from '../../schemas/rows.js';
import { classify, isSessionControl } from '../../sql/classify.js';
import { as, findAll } from '../../sql/walk.js';
import { actionFor } from '../hazards/migration-fails.js';
import { problem } from '../../schemas/new-problem.js';
import { sentence } from '../../schemas/wording.js';
import type { Carried } from './carry.js';

const MAX_FAILURES = 4;

/** Whether the rows of an existing table have any say in the statement. */
export function meetsRows({ effect, statement: { tree } }: ObservedStep): boolean {
  if (!effect || !tree || isSessionControl(tree)) return false;
  const isQuery = classify(tree) !== 'DDL' && Object.keys(effect.locks).length > 0;
  return effect.scans.length > 0 || (isQuery && !insertsValues(tree));
}

function insertsValues(tree: ObservedStep['statement']['tree']): boolean {
  return as(as(tree, 'InsertStmt')?.selectStmt, 'SelectStmt')?.valuesLists !== undefined;
}

/** Any seed row can be made to collide and any sum to overflow. Neither tells the author anything. */
function isFarFetched({ statement: { tree } }: ObservedStep, error: SqlError): boolean {
  const overflows = error.is('out_of_range') && classify(tree) === 'UPDATE' && findAll(tree, 'TypeCast').length === 0;
  return insertsValues(tree) || overflows;
}

/** Whether the statements after it can do without it, so that the search can go on to them. */
function standsAlone({ statement: { tree } }: ObservedStep): boolean {
  if (!tree || findAll(tree, 'ColumnDef').length > 0) return false;
  return 'IndexStmt' in tree || 'AlterTableStmt' in tree || insertsValues(tree);
}

function allowedDataProblem(error: SqlError, witness: Witness | null): Problem {
  const data = witness ? 'data that the base schema allows' : 'generated rows that the base schema allows';
  const detail = !witness && error.fields.detail ? ` ${sentence(error.fields.detail)}` : '';
  const message = `This migration fails on ${data}. PostgreSQL says (${error.code}): ${sentence(error.message)}${detail}`;
  return problem('migration_fails', message, {
    severity: 'warning',
    sqlstate: error.code,
    action: `Check that production has no such rows. Otherwise: ${actionFor(error).replace(/^./, (c) => c.toLowerCase())}`,
    ...(witness && {
      rows: {
        verdict: 'different',
        reason: null,
        kind: 'error',
        trials: 1,
        witness,
        only_before: [],
        only_after: [],
        origin: 'search',
      },
    }),
  });
}

async function search(
  base: Testbed,
  statements: string[],
  deadline: number,
): Promise<{ witness: Witness; error: SqlError; index: number } | null> {
  if (Date.now() >= deadline) return null;
  const { findFailingData } = await import('../../verify/search/find-failure.js');
  return findFailingData(base, statements, { deadline });
}

interface FailingData {
  problems: Map<ObservedStep, Problem>;
  /** The deadline came before the search had finished. */
  cutShort: boolean;
}

/** Looks for small databases, valid on the base, on which the migrations fail. Generated rows are the fallback. */
export async function searchFailingData(
  base: Testbed,
  steps: ObservedStep[],
  carried: Carried[] | null,
  deadline: number,
): Promise<FailingData> {
  const problems = new Map<ObservedStep, Problem>();
  let [left, cutShort] = [carried ?? [], false];
  for (let round = 0; round < MAX_FAILURES && left.some(({ step }) => meetsRows(step)); round++) {
    const statements = left.map(({ sql }) => sql);
    const found = await search(base, statements, deadline);
    const step = found && left[found.index]?.step;
    cutShort = !found && Date.now() >= deadline;
    if (!found || !step || found.witness.row_count === 0) break;
    if (found.error.blamesRows && !isFarFetched(step, found.error))
      problems.set(step, allowedDataProblem(found.error, found.witness));
    if (!standsAlone(step)) break;
    left = left.filter((one) => one.step !== step);
  }
  for (const step of steps) {
    const { outcome, error } = step;
    if (outcome === 'ran' && error && !problems.has(step) && !isFarFetched(step, error))
      problems.set(step, allowedDataProblem(error, null));
  }
  return { problems, cutShort };
}
