import type { HttpBindings } from '@hono/node-server';
import { Hono, type Handler } from 'hono';
import { collectDefaultMetrics, type Registry } from 'prom-client';
import { listen } from '../server/listen.js';

export interface Service {
  metrics: Registry;
  isReady(): boolean;
}

/** Connections stay open longer than a load balancer's usual 60 s, or it would send into one that is closing. */
const LIMITS = {
  requestTimeout: 30_000,
  headersTimeout: 10_000,
  connectionsCheckingInterval: 5000,
  keepAliveTimeout: 65_000,
};

/** Serves `/healthz`, `/readyz` and `/metrics`, beside the service's own routes. */
export async function serveStatus(
  service: Service,
  host: string,
  port: number,
  own: Record<string, Handler<{ Bindings: HttpBindings }>> = {},
): Promise<{ url: string; close(): Promise<void> }> {
  const { metrics } = service;
  collectDefaultMetrics({ register: metrics });
  const app = new Hono<{ Bindings: HttpBindings }>({ strict: false })
    .get('/healthz', (c) => c.text('ok\n'))
    .get('/readyz', (c) => (service.isReady() ? c.text('ok\n') : c.text('not ready\n', 503)))
    .get('/metrics', async (c) => c.body(await metrics.metrics(), 200, { 'content-type': metrics.contentType }))
    .onError((_, c) => c.text('failed\n', 500));
  for (const [path, handler] of Object.entries(own)) app.all(path, handler);
  const fix = 'Choose another port, or another HOST.';
  const { server, url } = await listen(app, { host, port, fix, serverOptions: LIMITS });

  return {
    url,
    async close() {
      const idle = setInterval(() => server.closeIdleConnections(), 100);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(idle);
    },
  };
}
