import { z } from 'zod';
import { attemptSchema } from './optimization.js';

/** What was learnt of one candidate for one query. Each is a file of its own. */
export const playbookEntrySchema = z.object({
  version: z.literal(1),
  context: z.string().describe('A hash of the schema and the config under which it was judged.'),
  query: z.string(),
  pattern: z.string().describe('The rules that made it, or else its source.'),
  attempt: attemptSchema,
  recorded_at: z.string(),
});
export type PlaybookEntry = z.infer<typeof playbookEntrySchema>;
