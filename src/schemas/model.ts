import { z } from 'zod';

export const keyedDiffSchema = z.object({
  key: z.array(z.string()).nullable().describe('The columns that rows are matched by. Null when there are none.'),
  rows_before: z.number().int(),
  rows_after: z.number().int(),
  added: z.number().int(),
  removed: z.number().int(),
  changed: z.number().int(),
  columns: z
    .array(z.object({ name: z.string(), changed: z.number().int(), share: z.number() }))
    .describe('The columns that changed, each with its share of the rows that both sides have.'),
});
export type KeyedDiff = z.infer<typeof keyedDiffSchema>;

export const downstreamSchema = z.object({
  name: z.string(),
  file: z.string(),
  reads: z.array(z.string()).describe('The changed model, or the models between the two.'),
  effect: z.enum(['rows', 'columns', 'breaks', 'none', 'unchecked']),
});
export type DownstreamModel = z.infer<typeof downstreamSchema>;
export type DownstreamEffect = DownstreamModel['effect'];
