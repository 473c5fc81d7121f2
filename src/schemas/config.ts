import { z } from 'zod';
import { ENGINE_NAMES } from './engine-names.js';
import { PROBLEM_CODES, SEVERITIES } from './problem-codes.js';

const list = z.union([z.string().transform((one) => [one]), z.array(z.string())]);
/** No name holds a comma, so `tenant_id, org_id` is two. */
const names = list.transform((items) =>
  items.flatMap((item) => item.split(',').map((name) => name.trim())).filter(Boolean),
);
const NO_VERSION = 'give a version of PostgreSQL from 9 on, such as 16';
/** Also as a server or an image's tag spells it: `15.4`, `v15`, `postgres:15-alpine`. */
const majorVersion = z
  .union([z.number(), z.string()], NO_VERSION)
  .transform((version) => Number(/^\s*(?:v|pg|postgres(?:ql)?)?[ :-]?(\d\d?)\b/i.exec(String(version))?.[1] ?? 0))
  .refine((major) => major >= 9, NO_VERSION);

function isAccepted(use: () => unknown): boolean {
  try {
    return Boolean(use());
  } catch {
    return false;
  }
}

/** An offset is refused, since PostgreSQL reads its sign the other way round. */
const timeZone = z
  .string()
  .trim()
  .refine(
    (name) => /^[a-z]/i.test(name) && isAccepted(() => new Intl.DateTimeFormat('en', { timeZone: name })),
    'give the name of a time zone, such as UTC or Europe/Paris',
  );
/** As `datcollate` or COLLATE spells it, such as `en_US.UTF-8` or `de-x-icu`. It becomes `C` or a language's tag. */
const collation = z
  .string()
  .transform((name) =>
    name
      .trim()
      .replace(/[.@].*|-x-icu$/i, '')
      .replaceAll('_', '-'),
  )
  .transform((name) => (/^(c|posix|ucs-basic|pg-.*)$/i.test(name) ? 'C' : name.replace(/^unicode$/i, 'und')))
  .refine(
    (name) => name === 'C' || name === 'und' || isAccepted(() => Intl.Collator.supportedLocalesOf(name).length),
    'give C, or a locale such as en_US.UTF-8',
  );

export const configSchema = z.strictObject({
  schema: z.string().optional().describe('A SQL file or a folder of migrations. Detected when left out.'),
  data: z.string().optional().describe('A SQL script, a plain pg_dump, or a folder of CSV or Parquet files.'),
  stats: z.string().optional().describe('A file written by `querydoc stats`.'),
  engine: z.enum(ENGINE_NAMES).optional(),
  transaction: z.enum(['file', 'statement']).optional().describe('How a migration runs.'),
  postgres_version: majorVersion.optional().describe("Production's major version. Detected when left out."),
  time_zone: timeZone.optional().describe("The time zone of production's sessions, so that no other is tried."),
  collation: collation.optional().describe("Production's collation, so that no other is tried."),
  variables: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String))
    .optional()
    .describe('Values for templates in SQL.'),
  mode: z.enum(['evidence-only', 'strict', 'verified']).optional(),
  include: list.optional().describe('Globs of the files to review.'),
  exclude: list.optional().describe('Globs of the files to leave out.'),
  protected_columns: names.optional().describe('Tenant keys, as `tenant_id` or `orders.tenant_id`.'),
  allow_narrowing: z.boolean().optional().describe('Lets a rewrite narrow SELECT *.'),
  show_user_rows: z.boolean().optional().describe('Lets rows of `data` be posted to GitHub and sent to a model.'),
  severity: z.partialRecord(z.enum(PROBLEM_CODES), z.enum([...SEVERITIES, 'off'])).optional(),
});
export type Config = z.output<typeof configSchema>;
export type Mode = NonNullable<Config['mode']>;
export type EngineName = (typeof ENGINE_NAMES)[number];
export type TransactionMode = NonNullable<Config['transaction']>;
