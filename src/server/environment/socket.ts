import type { Server } from 'node:http';
import { WebSocketServer, type WebSocket } from 'ws';
import { z } from 'zod';
import { actionSchema, resetRequestSchema } from '../../schemas/environment.js';
import { describeFailure } from '../requests/describe-failure.js';
import { MAX_BODY_BYTES, whyForeign } from '../requests/local-only.js';
import { parseJson, RequestError, validated } from '../requests/request-error.js';
import type { Environment } from './environment.js';

const messageSchema = z.object({ type: z.string(), data: z.unknown().optional() });

/** One connection plays one episode at a time, so its messages carry no id. */
function playOver(socket: WebSocket, environment: Environment): void {
  let episodeId: string | undefined;
  const current = (): string => {
    if (episodeId === undefined) throw new RequestError(409, 'SESSION_ERROR', 'Send a reset first.');
    return episodeId;
  };
  const answer = async (text: string): Promise<object | void> => {
    const { type, data } = validated(messageSchema, parseJson(text));
    if (type === 'close') return socket.close();
    if (type === 'state') return { type: 'state', data: environment.state(current()) };
    if (type === 'step')
      return { type: 'observation', data: await environment.step(current(), validated(actionSchema, data)) };
    if (type !== 'reset') throw new RequestError(400, 'UNKNOWN_TYPE', 'The type must be reset, step, state or close.');
    const request = validated(resetRequestSchema, data ?? {});
    const result = await environment.reset({ ...request, episode_id: request.episode_id ?? episodeId });
    if (episodeId !== undefined && episodeId !== result.observation.episode_id) environment.end(episodeId);
    episodeId = result.observation.episode_id;
    return { type: 'observation', data: result };
  };
  const failure = (error: unknown): object => {
    const { message, code } = describeFailure(error);
    return { type: 'error', data: { message, code } };
  };
  let inOrder = Promise.resolve();
  socket.on('message', (data) => {
    inOrder = inOrder.then(async () => {
      const reply = await answer(data.toString()).catch(failure);
      if (reply) socket.send(JSON.stringify(reply));
    });
  });
  socket.on('error', () => socket.terminate());
  socket.on('close', () => void inOrder.then(() => episodeId !== undefined && environment.end(episodeId)));
}

/** OpenEnv's WebSocket transport, at /ws. Gives the function that ends every connection. */
export function acceptSockets(server: Server, environment: Environment, host: string): () => void {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_BODY_BYTES, path: '/ws' });
  server.on('upgrade', (request, stream, head) => {
    if (whyForeign(request.headers.host, request.headers.origin, host) === null) {
      sockets.handleUpgrade(request, stream, head, (socket) => playOver(socket, environment));
    } else stream.on('error', () => stream.destroy()).end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
  });
  return () => sockets.clients.forEach((socket) => socket.terminate());
}
