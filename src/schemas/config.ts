import { z } from 'zod';
import { ENGINE_NAMES } from './engine-names.js';
import { PROBLEM_CODES, SEVERITIES } from './problem-codes.js';

const list = z.union([z.string().transform((one) => [one]), z.array(z.string())]);

export const configSchema = z.strictObject({
  schema: z.string().optional().describe('A SQL file or a folder of migrations. Detected when left out.'),
  data: z.string().optional().describe('A SQL script, a plain pg_dump, or a folder of CSV or Parquet files.'),
  stats: z.string().optional().describe('A file written by `querydoc stats`.'),
  engine: z.enum(ENGINE_NAMES).optional(),
  transaction: z.enum(['file', 'statement']).optional().describe('How a migration runs.'),
  postgres_version: z.number().int().min(9).optional().describe("Production's major version. Detected when left out."),
  variables: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String))
    .optional()
    .describe('Values for templates in SQL.'),
  mode: z.enum(['evidence-only', 'strict', 'verified']).optional(),
  include: list.optional().describe('Globs of the files to review.'),
  exclude: list.optional().describe('Globs of the files to leave out.'),
  protected_columns: list.optional().describe('Tenant keys, as `tenant_id` or `orders.tenant_id`.'),
  allow_narrowing: z.boolean().optional().describe('Lets a rewrite narrow SELECT *.'),
  show_user_rows: z.boolean().optional().describe('Lets rows of `data` be posted to GitHub and sent to a model.'),
  severity: z.partialRecord(z.enum(PROBLEM_CODES), z.enum([...SEVERITIES, 'off'])).optional(),
});
export type Config = z.output<typeof configSchema>;
export type Mode = NonNullable<Config['mode']>;
export type EngineName = (typeof ENGINE_NAMES)[number];
export type TransactionMode = NonNullable<Config['transaction']>;
