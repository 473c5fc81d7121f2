import type { SchemaProject, Script } from '../../discovery/project/schema-project.js';
import { refusesTransaction, whenPossible, withTransaction } from '../../discovery/scripts/transaction-rules.js';
import { statementsOf } from '../observe/script-statements.js';
import { transactionsOf } from '../observe/transactions.js';
import type { MigrationPlan } from './plan-migrations.js';

function isRefused(script: Script): boolean {
  if (script.kind !== 'migration' || !refusesTransaction(script.sql)) return false;
  return transactionsOf([[script, statementsOf(script)]]).some(
    ({ isBlock, statements }) => isBlock && statements.some(({ sql }) => refusesTransaction(sql)),
  );
}

/** A merged migration that the tool would have refused shows that the repository runs them in some other way. */
function hasOwnRunner({ scripts, objections = [] }: SchemaProject): boolean {
  return scripts.some(isRefused) || objections.some(({ rule }) => rule === 'overrides');
}

/** The plan with the transactions that depend on what else is pending, or on what has been merged. */
export function asDeployed(plan: MigrationPlan, base: SchemaProject | null, { traits }: SchemaProject): MigrationPlan {
  const isOwn = base !== null && plan.pending.length > 0 && hasOwnRunner(base);
  const isEach = traits?.allOrEach && plan.pending.some(({ transaction }) => transaction === 'statement');
  const asRun = (script: Script): Script => {
    if (isOwn && (script.transaction !== 'statement' || isRefused(script)))
      return withTransaction(script, whenPossible(script.sql));
    return isEach && script.transaction === 'deploy' ? { ...script, transaction: 'file' } : script;
  };
  const pending = plan.pending.map(asRun);
  const outOfOrder = plan.outOfOrder.map((one) => ({
    ...one,
    script: pending[plan.pending.indexOf(one.script)] ?? one.script,
  }));
  return { ...plan, pending, outOfOrder };
}
