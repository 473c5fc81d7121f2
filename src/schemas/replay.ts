import { z } from 'zod';
import { rowsSchema } from './rows.js';

const statement = z.string({ error: 'must be a statement, as text' }).regex(/\S/, 'is empty');

/** One line of a file of cases. Other keys are ignored. */
export const replayCaseSchema = z.object({
  id: z.union([z.string(), z.number()], { error: 'must be text or a number' }).nullish(),
  baseline_sql: statement,
  draft_sql: statement,
  params: z
    .union([z.array(z.unknown()), z.record(z.string(), z.unknown())], { error: 'must be a list, or an object by name' })
    .nullish(),
  schema: z.string({ error: 'must be DDL, as text' }).nullish(),
});

export const replaySchema = z.object({
  schema_version: z.literal(1),
  pass: z.array(z.object({ id: z.string(), rows: rowsSchema })),
  fail: z.array(
    z.object({
      id: z.string(),
      rows: rowsSchema,
      row_delta: z.number().int().describe('Rows on one side only, duplicates included.'),
    }),
  ),
  error: z
    .array(z.object({ id: z.string(), error: z.string(), rows: rowsSchema.optional() }))
    .describe('Bad lines, and cases that could not be told; those carry `rows`.'),
});
export type Replay = z.infer<typeof replaySchema>;
