import type { SqlError } from '../../clone-provisioning/engine.js';
import { isRowError } from '../observe/refused-rows.js';
import { problem } from '../../schemas/new-problem.js';
import { engineWords } from './engine-words.js';
import type { Hazard } from './hazard.js';

const ACTIONS: Record<string, string> = {
  '23502': 'Fill in the missing values first, or give a new column a default.',
  '23505': 'Remove or merge the duplicates first.',
  '23503': 'Delete or repair the rows that have no parent first.',
  '23514': 'Repair the rows that break the check first, or add it as NOT VALID.',
  '23P01': 'Resolve the conflicting rows first.',
  '25001': 'Put it in a migration of its own that runs outside a transaction.',
  '2D000': 'Put it in a migration of its own that runs outside a transaction.',
  '55P04': 'Use the new enum value in a later migration, after this one has committed.',
  '55006': 'Change the rows and the table in separate migrations.',
  '2BP01': 'Drop or change what depends on it first.',
};

export function actionFor(error: SqlError): string {
  const general = isRowError(error)
    ? 'Repair such rows earlier in the migration, or handle them in this statement.'
    : 'Fix the statement.';
  return ACTIONS[error.code] ?? general;
}

/** The statement fails on the schema, on the rows that the schema inserts, or on the user's data. */
export const migrationFails: Hazard = ({ outcome, error }, context) => {
  if (outcome !== 'failed' || !error || error.hitLimit) return [];
  const { words, ...evidence } = engineWords(error, context);
  const where = evidence.user_detail && isRowError(error) ? ' on your data' : '';
  return [
    problem('migration_fails', `This migration fails${where}. ${words}`, { ...evidence, action: actionFor(error) }),
  ];
};
