import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { modelFromEnv } from '../../src/optimize/chat/client.js';

export type ModelReply =
  { json: unknown } | { text: string } | { refusal: string } | { status: number } | { hang: true };

export interface SeenRequest {
  /** The name of the answer's schema, such as `diagnosis`. */
  name: string;
  model: string;
  effort?: string;
  instructions: string;
  /** The user message, parsed. */
  input: any;
}

/** An OpenAI-compatible server on loopback that gives scripted replies. It answers 500 once a list has run out. */
export async function startModelStandIn(
  replies: ModelReply[] | ((request: SeenRequest) => ModelReply),
  timeoutSeconds = 10,
) {
  const requests: SeenRequest[] = [];
  const server = createServer(async (request, response) => {
    const send = (status: number, body: unknown) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (request.method !== 'POST' || request.url !== '/v1/chat/completions') return send(404, { error: {} });
    const { model, messages, response_format: format, reasoning_effort: effort } = (await json(request)) as any;
    const seen = {
      model,
      effort,
      name: format.json_schema.name,
      instructions: messages[0].content,
      input: JSON.parse(messages[1].content),
    };
    requests.push(seen);
    const reply = Array.isArray(replies) ? (replies[requests.length - 1] ?? { status: 500 }) : replies(seen);
    if ('hang' in reply) return;
    if ('status' in reply)
      return send(reply.status, { error: { message: `Refused ${request.headers.authorization}` } });
    const content = 'json' in reply ? JSON.stringify(reply.json) : 'text' in reply ? reply.text : null;
    const message = { role: 'assistant', content, refusal: 'refusal' in reply ? reply.refusal : null };
    send(200, {
      id: 'stand-in',
      object: 'chat.completion',
      model,
      choices: [{ index: 0, message, finish_reason: 'stop' }],
    });
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const env = {
    OPENAI_API_KEY: 'stand-in-key',
    OPENAI_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    QUERYDOC_MODEL: 'stand-in',
    QUERYDOC_MODEL_TIMEOUT: String(timeoutSeconds),
  };
  return {
    env,
    model: modelFromEnv(env)!,
    requests,
    close() {
      server.closeAllConnections();
      return new Promise<void>((resolve) => server.close(() => resolve()));
    },
  };
}
