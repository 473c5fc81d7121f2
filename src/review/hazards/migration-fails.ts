import type { SqlError } from '../../clone-provisioning/engine.js';
import { isRowError } from '../../clone-provisioning/observe/observer.js';
import { problem } from '../new-finding.js';
import { sentence } from '../wording.js';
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

/** The server's message for these names only tables and constraints. Any other may quote a value. */
const QUOTES_NO_VALUE = ['23502', '23503', '23505', '23514', '23P01', '22001'];

/** The statement fails on the schema, on the rows that the schema inserts, or on the user's data. */
export const migrationFails: Hazard = ({ outcome, error }, { hasUserData }) => {
  if (outcome !== 'failed' || !error || error.hitLimit) return [];
  const extra = { sqlstate: error.code, action: actionFor(error) };
  const whole = [error.message, error.fields.detail].flatMap((text) => (text ? sentence(text) : [])).join(' ');
  const says = `PostgreSQL says (${error.code}):`;
  if (!isRowError(error)) {
    // The detail of any error may quote a row.
    const safe = hasUserData ? sentence(error.message) : whole;
    return [problem('migration_fails', `This migration fails. ${says} ${safe}`, extra)];
  }
  if (!hasUserData)
    return [
      problem('migration_fails', `This migration fails on the rows that the schema holds. ${says} ${whole}`, extra),
    ];
  const reason = QUOTES_NO_VALUE.includes(error.code)
    ? `${says} ${sentence(error.message)}`
    : `The error is ${error.code}.`;
  return [problem('migration_fails', `This migration fails on your data. ${reason}`, { ...extra, user_detail: whole })];
};
