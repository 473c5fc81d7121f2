import { kindOfSqlstate } from '../../../sql/dialects/standard/error-kinds.js';
import { SqlError } from '../../engine.js';
import { RequestProcess } from '../resources/request-process.js';
import type { Failure, Replies, Request } from './messages.js';

export const asSqlError = ({ message, code, fields }: Failure): SqlError =>
  new SqlError(message, kindOfSqlstate(code), fields, code);

/** A child process that holds one database at a time. */
export class DuckProcess extends RequestProcess<Request, Replies, Failure> {
  constructor() {
    super('DuckDB', new URL('./duckdb-child.js', import.meta.url), asSqlError);
  }
}
