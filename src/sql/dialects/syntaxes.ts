import type { Syntax } from '../syntax.js';
import type { DialectName } from '../dialect.js';
import { sqliteSql } from './sqlite/sqlite-sql.js';

/** For reading a dialect's statements before its engine is started. */
export const OWN_SYNTAXES: Partial<Record<DialectName, Syntax>> = { sqlite: sqliteSql.syntax };
