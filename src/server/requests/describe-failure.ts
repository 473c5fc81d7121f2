import { SqlError } from '../../clone-provisioning/engine.js';
import { messageOf, UserError } from '../../schemas/user-error.js';
import { SqlSyntaxError } from '../../sql/parse.js';
import { RequestError } from './request-error.js';

export interface Failure {
  status: RequestError['status'] | 500;
  code: string;
  message: string;
}

export function describeFailure(error: unknown): Failure {
  const message = messageOf(error);
  if (error instanceof RequestError) return { status: error.status, code: error.code, message };
  if (error instanceof SqlError || error instanceof SqlSyntaxError) return { status: 422, code: 'SQL_ERROR', message };
  return { status: error instanceof UserError ? 503 : 500, code: 'EXECUTION_ERROR', message };
}
