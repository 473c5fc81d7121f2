import type { Json, Pull, Repo } from './model.js';

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Call {
  repo: Repo;
  pull: Pull;
  /** What the route's pattern captured. */
  params: string[];
  url: URL;
  body: Json;
  accept: string;
  /** Who is credited with a write. */
  app: { id: number; slug: string };
}

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
}

export interface Route {
  /** GitHub's operation id. */
  op: string;
  /** After `/repos/:owner/:repo`, as `METHOD /path`. `#` is a pull request's number. */
  at: string;
  /** A token needs one of these permissions: to read for GET, else to write. */
  needs: string[];
  answer(call: Call): Answer;
}

export function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Refusal(404, 'Not Found');
  return value;
}

export function valid(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refusal(422, message);
}

/** 30 to a page unless asked otherwise, and never more than 100. */
export function page(url: URL, items: unknown[], wrap = (some: unknown[]): unknown => some): Answer {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const number = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', String(number + 1));
  const headers: Record<string, string> = number * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return { headers, body: wrap(items.slice((number - 1) * size, number * size)) };
}
