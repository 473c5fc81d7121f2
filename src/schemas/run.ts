import { z } from 'zod';
import { optimizationSchema, traceEventSchema } from './optimization.js';

export const runRequestSchema = z.object({
  input: z.object({ sql: z.string().regex(/\S/, 'is empty'), candidate_sql: z.string().nullish() }),
});

export const decisionRequestSchema = z.object({
  decision: z.enum(['approve', 'reject']),
  by: z.string().max(200).optional(),
  note: z.string().max(2000).optional(),
});

export const runSchema = optimizationSchema.extend({
  id: z.string(),
  created_at: z.string(),
  input: runRequestSchema.shape.input.optional().describe('The texts as they were sent.'),
  param_names: z.array(z.string().nullable()).optional().describe('The name of each `$n`.'),
  rewritten: z
    .string()
    .nullish()
    .describe(
      "`input.sql` with the rewrite in its place, and the author's placeholders. Null when they can't express it.",
    ),
  decision: decisionRequestSchema.extend({ at: z.string() }).nullable(),
});
export type Run = z.infer<typeof runSchema>;

/** A run as it is kept on disk. */
export const storedRunSchema = z.object({ version: z.literal(1), run: runSchema, trace: z.array(traceEventSchema) });
export type StoredRun = z.infer<typeof storedRunSchema>;

export const slowQueriesSchema = z.object({
  origin: z.enum(['pg_stat_statements', 'sample', 'none']),
  reason: z.string().nullable().describe('Why there are none.'),
  queries: z.array(
    z.object({
      name: z.string().nullable(),
      query: z.string(),
      calls: z.number().nullable(),
      mean_ms: z.number().nullable(),
      total_ms: z.number().nullable(),
    }),
  ),
});
export type SlowQueries = z.infer<typeof slowQueriesSchema>;
