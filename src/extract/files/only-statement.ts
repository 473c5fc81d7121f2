import { UserError } from '../../schemas/user-error.js';
import { extractFile } from './extract-file.js';
import type { Statement } from '../statement.js';

/** The one statement in a text, with its placeholders numbered. It may still fail to parse. `name` is its file or field. */
export async function onlyStatement(text: string, name: string): Promise<Pick<Statement, 'sql' | 'paramNames'>> {
  const { statements, skipped } = await extractFile(name, text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
  const [first, second] = statements;
  if (!first)
    throw new UserError(`${name} holds no statement that can be run.`, skipped[0]?.detail ?? 'Give one SQL statement.');
  if (second)
    throw new UserError(
      `${name} holds ${statements.length} statements; the second is at line ${second.line}.`,
      'Give one at a time.',
    );
  return { sql: first.sql, paramNames: first.paramNames };
}
