import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Problem } from '../../schemas/finding.js';
import { sentence } from '../../schemas/wording.js';
import type { HazardContext } from './hazard.js';

const MEANINGS: Record<string, string> = {
  '22001': 'A value is too long for its type',
  '22003': 'A number is out of range for its type',
  '22P02': 'A value does not convert to the new type',
  '23502': 'A column that must be filled holds a NULL',
  '23503': 'A row has no parent',
  '23505': 'Some rows are duplicates',
  '23514': 'A row breaks a check',
  '23P01': 'Some rows exclude each other',
  '25001': 'It cannot run inside a transaction',
  '55P04': 'A new enum value is used before it is committed',
  '57014': 'It reached the time limit',
};

/**
 * What the engine said, in words that may be posted. On the user's data any message may quote a row, since a
 * migration can raise whatever it likes. It is then kept apart, unless the schema alone gave the same words.
 */
export function engineWords(
  { code, message, fields }: SqlError,
  { hasUserData, schemaErrors }: HazardContext,
): { words: string } & Pick<Problem, 'sqlstate' | 'user_detail'> {
  const whole = [message, fields.detail].flatMap((text) => (text ? sentence(text) : [])).join(' ');
  const says = `PostgreSQL says (${code}):`;
  if (!hasUserData) return { words: `${says} ${whole}`, sqlstate: code };
  if (schemaErrors.includes(message)) return { words: `${says} ${sentence(message)}`, sqlstate: code };
  return { words: `${MEANINGS[code] ?? 'PostgreSQL raises an error'} (${code}).`, sqlstate: code, user_detail: whole };
}
