import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Problem } from '../../schemas/finding.js';
import { sentence } from '../../schemas/wording.js';
import type { ErrorKind } from '../../sql/dialects/standard/error-kinds.js';
import type { HazardContext } from './hazard.js';

const MEANINGS: Partial<Record<ErrorKind, string>> = {
  too_long: 'A value is too long for its type',
  out_of_range: 'A number is out of range for its type',
  conversion: 'A value does not convert to the new type',
  not_null: 'A column that must be filled holds a NULL',
  foreign_key: 'A row has no parent',
  unique: 'Some rows are duplicates',
  check: 'A row breaks a check',
  exclusion: 'Some rows exclude each other',
  needs_own_transaction: 'It cannot run inside a transaction',
  uncommitted_enum_value: 'A new enum value is used before it is committed',
  timeout: 'It reached the time limit',
};

/**
 * What the engine said, in words that may be posted. On the user's data any message may quote a row, since a
 * migration can raise whatever it likes. It is then kept apart, unless the schema alone gave the same words.
 */
export function engineWords(
  { kind, code, message, fields }: SqlError,
  { hasUserData, schemaErrors }: HazardContext,
): { words: string } & Pick<Problem, 'sqlstate' | 'user_detail'> {
  const whole = [message, fields.detail].flatMap((text) => (text ? sentence(text) : [])).join(' ');
  const says = `PostgreSQL says (${code}):`;
  if (!hasUserData) return { words: `${says} ${whole}`, sqlstate: code };
  if (schemaErrors.includes(message)) return { words: `${says} ${sentence(message)}`, sqlstate: code };
  return { words: `${MEANINGS[kind] ?? 'PostgreSQL raises an error'} (${code}).`, sqlstate: code, user_detail: whole };
}
