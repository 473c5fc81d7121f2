import { onlyStatement } from '../../extract/files/only-statement.js';
import { UserError } from '../../schemas/user-error.js';
import type { Side } from '../../verify/run/pair.js';
import { RequestError } from './request-error.js';

/** The one statement in a field of a request. */
export function readQuery(text: string, field: string): Promise<Side> {
  return onlyStatement(text, field).catch((error: unknown) => {
    throw error instanceof UserError ? new RequestError(400, 'VALIDATION_ERROR', error.message) : error;
  });
}
