import { z } from 'zod';
import { UserError } from './user-error.js';

const required = (what: string): z.ZodString => z.string({ error: `is not set. ${what}` });
const whole = (min: number, max: number, fallback: number): z.ZodDefault<z.ZodCoercedNumber> => {
  const error = `must be a whole number from ${min} to ${max}.`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error }).default(fallback);
};

const common = z.object({
  REDIS_URL: required('It names the Redis that holds the queue, such as redis://localhost:6379.')
    .regex(/^rediss?:\/\/./, 'must start with redis:// or rediss://.')
    .refine((url) => URL.canParse(url), 'is not a URL.'),
  QUERYDOC_REDIS_PREFIX: z.string().default('querydoc'),
  HOST: z.string().default('127.0.0.1'),
  LOG_LEVEL: z
    .enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'], {
      error: 'must be trace, debug, info, warn, error, fatal or silent.',
    })
    .default('info'),
});

export const appSettingsSchema = common.extend({
  WEBHOOK_SECRET: required("It is the webhook secret in the App's settings on GitHub."),
  PORT: whole(0, 65_535, 3000),
});
export type AppSettings = z.infer<typeof appSettingsSchema>;

export const workerSettingsSchema = common.extend({
  APP_ID: required("It is the App ID in the App's settings on GitHub.")
    .regex(/^\d+$/, 'must be a number.')
    .transform(Number),
  GHE_HOST: z
    .string()
    .regex(/^[^/\s]+$/, 'must be a host name, with no scheme or path.')
    .optional(),
  GHE_PROTOCOL: z.enum(['http', 'https'], { error: 'must be http or https.' }).default('https'),
  // Not PORT: a worker often shares its environment, and its host, with the app.
  QUERYDOC_WORKER_PORT: whole(0, 65_535, 0).unwrap().optional(),
  QUERYDOC_CONCURRENCY: whole(1, 64, 2),
  QUERYDOC_JOB_SECONDS: whole(1, 86_400, 600),
  QUERYDOC_GRACE_SECONDS: whole(0, 3600, 20),
});
export type WorkerSettings = z.infer<typeof workerSettingsSchema>;

/** Names every variable that is wrong, and never its value. A blank variable counts as unset. */
export function readSettings<T>(schema: z.ZodType<T>, env: NodeJS.ProcessEnv): T {
  const result = schema.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim())));
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.')} ${message}`);
  throw new UserError(faults.join('\n'), 'docs/self-hosting.md lists the variables.');
}
