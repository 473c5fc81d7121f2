import { type Clone } from '../../clone-provisioning/engine.js';
import { as, findAll, literalText } from '../../sql/walk.js';
import type { PreparedSide, PreparedPair } from './prepare-pair.js';
import { inScratch, runAll } from './transaction.js';

async function isAlwaysEmpty(clone: Clone, { sql, tree, params }: PreparedSide): Promise<boolean> {
  if (literalText(as(tree, 'SelectStmt')?.limitCount) === '0') return true;
  return (await clone.dialect.provesEmpty?.(clone, sql, params.length)) ?? false;
}

/** With no table, parameter or call, its one run is every run. */
function isConstant({ tree }: PreparedSide): boolean {
  const varying = ['RangeVar', 'ParamRef', 'FuncCall', 'SQLValueFunction'] as const;
  return tree !== null && varying.every((type) => findAll(tree, type).length === 0);
}

/**
 * Whether the planner can tell, from the statements and the constraints alone, that neither ever has a row.
 * Call it once a run has given no rows.
 */
export async function bothAlwaysEmpty(clone: Clone, { before, after, migration }: PreparedPair): Promise<boolean> {
  if (isConstant(before) && isConstant(after)) return true;
  return inScratch(clone, undefined, async () => {
    if (!(await isAlwaysEmpty(clone, before))) return false;
    await runAll(clone, migration);
    return isAlwaysEmpty(clone, after);
  });
}
