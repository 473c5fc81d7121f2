import { z } from 'zod';
import { witnessSchema } from './rows.js';

export const raceSchema = z.object({
  kind: z.enum(['anomaly', 'deadlock']),
  spec: z.string().describe("The interleaving, in the format of PostgreSQL's isolationtester."),
  witness: witnessSchema.describe('The searched rows that both sessions start from.'),
  timeline: z.array(
    z.object({
      session: z
        .enum(['A', 'B', 'C'])
        .describe('C only holds a lock, to stop the others in the middle of a statement.'),
      sql: z.string().nullable().describe('Null where a statement that waited goes on.'),
      outcome: z.string(),
    }),
  ),
  endings: z
    .array(z.object({ of: z.string(), interleaved: z.string(), a_then_b: z.string(), b_then_a: z.string() }))
    .describe('Each result and table that differs from a serial order. Empty for a deadlock.'),
});
export type Race = z.infer<typeof raceSchema>;
