import { once } from 'node:events';
import type { Server, ServerOptions } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { messageOf, UserError } from '../schemas/user-error.js';

interface Listening {
  host: string;
  /** 0 takes a free one. */
  port: number;
  /** What to do when the port can't be had. */
  fix: string;
  serverOptions?: ServerOptions;
}

export async function listen(
  { fetch }: Pick<Parameters<typeof createAdaptorServer>[0], 'fetch'>,
  { host, port, fix, serverOptions }: Listening,
): Promise<{ server: Server; url: string }> {
  const server = createAdaptorServer({ fetch, serverOptions, overrideGlobalObjects: false }) as Server;
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new UserError(`Cannot listen on ${host}:${port}: ${messageOf(error)}.`, fix);
  });
  return { server, url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}` };
}
