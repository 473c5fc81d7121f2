/** GitHub asked for a longer pause than is worth sleeping through. */
export class RateLimited extends Error {
  override readonly name = 'RateLimited';

  constructor(readonly waitMs: number) {
    super(`GitHub's rate limit was reached. It lifts in ${Math.ceil(waitMs / 1000)} s.`);
  }
}

/** The HTTP status of a failed request. Octokit gives 500 when no answer came. */
export function statusOf(error: unknown): number | null {
  const status = (error as { status?: unknown } | null)?.status;
  return typeof status === 'number' ? status : null;
}

export function isServerFault(error: unknown): boolean {
  return (statusOf(error) ?? 0) >= 500;
}

/** Whether GitHub understood the request and would turn it down again. */
export function isRefusal(error: unknown): boolean {
  return [403, 404, 410, 422].includes(statusOf(error) ?? 0);
}

export async function nullIfMissing<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404) return null;
    throw error;
  }
}

export async function nullIfRefused<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (isRefusal(error)) return null;
    throw error;
  }
}

interface Refusal {
  message?: string;
  response?: { headers: Record<string, string | undefined> };
}

/** How long GitHub wants us to wait, or null when the error is no rate limit. */
export function rateLimitWait(error: unknown): number | null {
  const status = statusOf(error);
  if (status !== 403 && status !== 429) return null;
  const { message = '', response } = error as Refusal;
  const headers = response?.headers ?? {};

  const retryAfter = Number(headers['retry-after']);
  if (retryAfter >= 0) return retryAfter * 1000;
  const reset = Number(headers['x-ratelimit-reset']);
  if (headers['x-ratelimit-remaining'] === '0' && reset > 0) {
    // GitHub's clock sets the reset time, and ours may be off.
    const now = Date.parse(headers.date ?? '') || Date.now();
    return Math.max(reset * 1000 - now, 1000);
  }
  return status === 429 || /rate limit|abuse/i.test(message) ? 60_000 : null;
}
