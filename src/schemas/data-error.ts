import { UserError } from './user-error.js';

/** The user's data could not be loaded. The message may quote its rows. */
export class DataError extends UserError {}

/** The message as it may be posted. */
export function postableMessage(error: UserError): string {
  return error instanceof DataError
    ? 'The rows of `data` could not be loaded.\nRun `querydoc review` to see why. The cause may quote them, so it is not posted.'
    : error.message;
}
