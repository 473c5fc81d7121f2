import { z } from 'zod';
import { cellSchema } from './rows.js';

export const askRequestSchema = z.object({ question: z.string().trim().min(1).max(4000) });

const feedbackSchema = z.object({
  source: z.enum(['critic', 'database', 'model']),
  code: z.string(),
  message: z.string(),
});
export type Feedback = z.infer<typeof feedbackSchema>;

export const answerSchema = z.object({
  schema_version: z.literal(1),
  verdict: z.enum(['ANSWERED', 'REFUSED', 'OUT_OF_ATTEMPTS']),
  reason: z.string().nullable(),
  question: z.string(),
  tables: z.array(z.string()).describe('The tables that the model was shown.'),
  sql: z.string().nullable(),
  columns: z.array(z.string()),
  rows: z.array(z.array(cellSchema)),
  truncated: z.boolean().describe('There were more rows than the limit.'),
  origin: z.enum(['user', 'generated']).nullable().describe('Whose rows the answer is about.'),
  attempts: z.array(z.object({ sql: z.string().nullable(), feedback: z.array(feedbackSchema) })),
  trace: z.array(z.object({ version: z.literal(1), ms: z.number(), type: z.string(), message: z.string() })),
});
export type Answer = z.infer<typeof answerSchema>;
