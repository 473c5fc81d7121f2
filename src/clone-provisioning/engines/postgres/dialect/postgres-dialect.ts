import { postgresSql } from '../../../../sql/dialects/postgres/postgres-sql.js';
import type { Dialect } from '../../../dialect.js';
import { readPostgresGuards } from './guards.js';
import { explainPostgres, provesEmpty } from './plans.js';
import { readPostgresCatalog } from './read-catalog.js';
import { recollate } from './recollate.js';
import { readSequences, sequenceMoves } from './sequences.js';
import { adapt, aroundScript, resetScript } from './session.js';

export const postgres: Dialect = {
  ...postgresSql,
  readCatalog: readPostgresCatalog,
  explain: explainPostgres,
  provesEmpty,
  adapt,
  aroundScript,
  resetScript,
  recollate,
  readGuards: readPostgresGuards,
  readSequences,
  sequenceMoves,
};
