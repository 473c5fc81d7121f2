import type { z } from 'zod';

type Status = 400 | 403 | 404 | 409 | 413 | 422 | 429 | 503;

/** A request that can't be served. `code` is for programs and the message for people. */
export class RequestError extends Error {
  override readonly name = 'RequestError';

  constructor(
    readonly status: Status,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim() || '{}');
  } catch {
    throw new RequestError(400, 'INVALID_JSON', 'The body is not JSON.');
  }
}

export function validated<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`);
  throw new RequestError(400, 'VALIDATION_ERROR', faults.join('; '));
}
