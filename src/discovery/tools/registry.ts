import type { Tool } from '../scripts/tool.js';
import { atlas } from './atlas.js';
import { dbmate } from './dbmate.js';
import { diesel } from './diesel.js';
import { drizzle } from './drizzle.js';
import { extension } from './extension.js';
import { flyway } from './flyway.js';
import { golangMigrate } from './golang-migrate.js';
import { goose } from './goose.js';
import { graphileMigrate } from './graphile-migrate.js';
import { liquibase } from './liquibase/liquibase.js';
import { plain } from './plain.js';
import { prisma } from './prisma.js';
import { sqitch } from './sqitch.js';
import { sqlMigrate } from './sql-migrate.js';
import { sqlx } from './sqlx.js';
import { supabase } from './supabase.js';
import { tern } from './tern.js';

/** The first tool that recognises a folder reads it, so the surest signs come first. */
export const TOOLS: Tool[] = [
  sqitch,
  extension,
  goose,
  dbmate,
  sqlMigrate,
  tern,
  liquibase,
  graphileMigrate,
  drizzle,
  prisma,
  diesel,
  flyway,
  atlas,
  supabase,
  sqlx,
  golangMigrate,
  plain,
];
