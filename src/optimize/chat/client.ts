import type { z } from 'zod';
import { UserError } from '../../schemas/user-error.js';

/** The model gave no usable answer: a timeout, an HTTP error, a refusal or bad JSON. */
export class ModelError extends Error {
  override readonly name = 'ModelError';
}

export interface ModelRequest<T> {
  /** Names the shape of the answer, such as `rewrite`. */
  name: string;
  /** An object with no optional fields, as structured output needs. */
  schema: z.ZodType<T>;
  /** Fixed text of ours. Nothing of the user's goes here. */
  instructions: string;
  /** Sent as JSON, so that the user's text stays data. */
  input: unknown;
  /** A `Date.now()` at which to give up. */
  deadline?: number;
}

export interface Model {
  readonly name: string;
  /** One chat completion, checked against the schema. Throws ModelError. */
  ask<T>(request: ModelRequest<T>): Promise<T>;
}

interface Settings {
  apiKey: string;
  baseURL: string | undefined;
  name: string;
  timeoutMs: number;
}

const DEFAULT_MODEL = 'gpt-6-luna';
/** Long enough for a model that reasons. A request's deadline still ends it sooner. */
const DEFAULT_TIMEOUT_SECONDS = 90;

/** Servers without structured output tend to fence their JSON or talk around it. */
function parseAnswer<T>(content: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(content.slice(content.indexOf('{'), content.lastIndexOf('}') + 1)));
  } catch {
    throw new ModelError('its answer was not the JSON that was asked for');
  }
}

async function complete<T>(
  { apiKey, baseURL, name }: Settings,
  request: ModelRequest<T>,
  signal: AbortSignal,
): Promise<T> {
  const [{ default: OpenAI }, { zodResponseFormat }] = await Promise.all([
    import('openai'),
    import('openai/helpers/zod'),
  ]);
  const format = zodResponseFormat(request.schema, request.name);
  const instructions = `${request.instructions}\nAnswer with JSON of this schema: ${JSON.stringify(format.json_schema.schema)}`;
  // No retries: the library obeys `retry-after` however long it is, and sleeps through an abort.
  const completion = await new OpenAI({ apiKey, baseURL, maxRetries: 0, logLevel: 'off' }).chat.completions.create(
    {
      model: name,
      // The default model would spend a review's budget on reasoning. Other models may refuse this field.
      ...(name === DEFAULT_MODEL && { reasoning_effort: 'none' }),
      response_format: format,
      messages: [
        { role: 'system', content: instructions },
        { role: 'user', content: JSON.stringify(request.input) },
      ],
    },
    { signal },
  );
  const message = completion.choices?.[0]?.message;
  if (message?.refusal) throw new ModelError('it refused');
  return parseAnswer(message?.content ?? '', request.schema);
}

async function ask<T>(settings: Settings, request: ModelRequest<T>): Promise<T> {
  const waitMs = Math.min(settings.timeoutMs, (request.deadline ?? Infinity) - Date.now());
  const signal = AbortSignal.timeout(Math.max(1, Math.ceil(waitMs)));
  try {
    return await complete(settings, request, signal);
  } catch (error) {
    if (error instanceof ModelError) throw error;
    if (signal.aborted) throw new ModelError('it did not answer in time');
    // A server's own words may quote the key or the URL, so they are left out.
    const { status } = error as { status?: number };
    throw new ModelError(status ? `its server answered ${status}` : 'no answer could be read from its server');
  }
}

/** The model that the environment names, or null when it gives neither a key nor a base URL. */
export function modelFromEnv(env: NodeJS.ProcessEnv = process.env): Model | null {
  const {
    OPENAI_API_KEY: apiKey,
    OPENAI_BASE_URL: baseURL,
    QUERYDOC_MODEL: name,
    QUERYDOC_MODEL_TIMEOUT: timeout,
  } = env;
  if (!apiKey && !baseURL) return null;
  const seconds = timeout ? Number(timeout) : DEFAULT_TIMEOUT_SECONDS;
  if (!(seconds > 0 && seconds <= 3600))
    throw new UserError('QUERYDOC_MODEL_TIMEOUT is not a time limit.', 'Set it to seconds, from 1 to 3600.');
  // The library wants some key even for a local server that ignores it.
  const settings = {
    apiKey: apiKey || 'none',
    baseURL: baseURL || undefined,
    name: name || DEFAULT_MODEL,
    timeoutMs: seconds * 1000,
  };
  return { name: settings.name, ask: (request) => ask(settings, request) };
}
