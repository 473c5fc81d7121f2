import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { collectDefaultMetrics, type Registry } from 'prom-client';
import { messageOf, UserError } from '../schemas/user-error.js';

type Route = (request: IncomingMessage, response: ServerResponse) => Promise<unknown>;

export interface Service {
  metrics: Registry;
  isReady(): boolean;
}

/** Serves `/healthz`, `/readyz` and `/metrics`, beside the service's own routes. */
export async function serveStatus(
  service: Service,
  host: string,
  port: number,
  own: Record<string, Route> = {},
): Promise<{ url: string; close(): Promise<void> }> {
  const { metrics } = service;
  collectDefaultMetrics({ register: metrics });
  const text = (response: ServerResponse, status: number, body: string, type = 'text/plain'): unknown =>
    response.writeHead(status, { 'content-type': type }).end(body);
  const routes = new Map<string, Route>([
    ['/healthz', async (_, response) => text(response, 200, 'ok\n')],
    [
      '/readyz',
      async (_, response) => (service.isReady() ? text(response, 200, 'ok\n') : text(response, 503, 'not ready\n')),
    ],
    ['/metrics', async (_, response) => text(response, 200, await metrics.metrics(), metrics.contentType)],
    ...Object.entries(own),
  ]);

  // Connections stay open longer than a load balancer's usual 60 s, or it would send into one that is closing.
  const limits = {
    requestTimeout: 30_000,
    headersTimeout: 10_000,
    connectionsCheckingInterval: 5000,
    keepAliveTimeout: 65_000,
  };
  const server = createServer(limits, (request, response) => {
    const route = routes.get((request.url ?? '').split('?')[0]!.replace(/\/$/, ''));
    if (route) route(request, response).catch(() => response.destroy());
    else text(response, 404, 'not found\n');
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new UserError(
      `Can't listen on ${host}:${port}: ${messageOf(error)}.`,
      'Choose another port, or another HOST.',
    );
  });

  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}`,
    async close() {
      const idle = setInterval(() => server.closeIdleConnections(), 100);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(idle);
    },
  };
}
