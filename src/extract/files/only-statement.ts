import { UserError } from '../../schemas/user-error.js';
import { findPlaceholders } from '../../sql/placeholder-styles.js';
import { extractFile } from './extract-file.js';
import type { Statement } from '../statement.js';

/**
 * The one statement in a text, with its placeholders numbered. It may still fail to parse. `name` is its file or field.
 * One that its author numbered has no `paramNames`, so that two of them share one list of values.
 */
export async function onlyStatement(
  text: string,
  name: string,
): Promise<Pick<Statement, 'sql'> & Partial<Pick<Statement, 'paramNames'>>> {
  const { statements, skipped } = await extractFile(name, text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
  const [first, second] = statements;
  if (!first)
    throw new UserError(`${name} holds no statement that can be run.`, skipped[0]?.detail ?? 'Give one SQL statement.');
  if (second)
    throw new UserError(
      `${name} holds ${statements.length} statements; the second is at line ${second.line}.`,
      'Give one at a time.',
    );
  const found = findPlaceholders(text);
  const isNumbered =
    found.length > 0 && found.every(({ style }) => style === 'native') && !first.paramNames.some(Boolean);
  return isNumbered ? { sql: first.sql } : { sql: first.sql, paramNames: first.paramNames };
}
