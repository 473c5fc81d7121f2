import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { listen } from './listen.js';
import { describeFailure } from './requests/describe-failure.js';
import { Environment } from './environment/environment.js';
import { environmentRoutes } from './environment/routes.js';
import { acceptSockets } from './environment/socket.js';
import { MAX_BODY_BYTES, whyForeign } from './requests/local-only.js';
import { openApiDocument } from './openapi.js';
import { RequestError } from './requests/request-error.js';
import { listTables } from './workbench/list-tables.js';
import { runRoutes } from './workbench/run-routes.js';
import { assetPath } from './workbench/samples.js';
import { slowQueries } from './workbench/slow-queries.js';
import { Turns } from './requests/turns.js';
import type { Workbench } from './workbench/workbench.js';

const PAGE_TYPES: Record<string, string> = {
  html: 'text/html',
  js: 'text/javascript',
  css: 'text/css',
  svg: 'image/svg+xml',
};
const ONLY_OURSELVES = { defaultSrc: ["'self'"], baseUri: ["'none'"], frameAncestors: ["'none'"] };

async function pageFile(name: string): Promise<Response> {
  const body = await readFile(assetPath(`page/${name}`), 'utf8').catch(() => null);
  if (body === null) throw new RequestError(404, 'NOT_FOUND', 'There is no such file.');
  return new Response(body, { headers: { 'content-type': `${PAGE_TYPES[name.split('.')[1] ?? '']}; charset=utf-8` } });
}

function buildApp(workbench: Workbench, environment: Environment, turns: Turns, host: string): Hono {
  const { testbed, source, samples } = workbench;
  const app = new Hono();
  app.onError((error, c) => {
    const { status, code, message } = describeFailure(error);
    // The rest of an oversized body is not read, so its connection can't be used again.
    return c.json({ error: message, code }, status, status === 413 ? { connection: 'close' } : {});
  });
  app.notFound((c) => c.json({ error: 'There is no such route. See /openapi.json.', code: 'NOT_FOUND' }, 404));
  app.use(secureHeaders({ contentSecurityPolicy: ONLY_OURSELVES, strictTransportSecurity: false }));
  app.use((c, next) => {
    const refusal = whyForeign(c.req.header('host'), c.req.header('origin'), host);
    return refusal ? Promise.reject(new RequestError(403, 'FORBIDDEN', refusal)) : next();
  });
  const tooLarge = new RequestError(413, 'TOO_LARGE', `The body is over the limit of ${MAX_BODY_BYTES} bytes.`);
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: () => Promise.reject(tooLarge) }));

  app.get('/', () => pageFile('index.html'));
  app.get('/page/:name{[a-z-]+\\.(?:js|css|svg)}', (c) => pageFile(c.req.param('name')));
  app.get('/openapi.json', (c) => c.json(openApiDocument()));
  app.get('/slow-queries', async (c) => c.json(await slowQueries(workbench)));
  app.get('/tables', (c) => c.json({ tables: listTables(testbed.catalog) }));
  app.get('/health', async (c) => {
    const data = samples.length ? 'sample' : source ? 'source' : testbed.hasUserData ? 'user' : 'generated';
    const tables = listTables(testbed.catalog).map(({ name }) => name);
    return c.json({ status: 'healthy', engine: (await testbed.engine.version()).label, data, tables });
  });
  return app.route('/', runRoutes(workbench, turns)).route('/', environmentRoutes(environment));
}

/** Serves the API, the page and the step environment. Port 0 takes a free one. */
export async function startServer(
  workbench: Workbench,
  host: string,
  port: number,
): Promise<{ url: string; close(): Promise<void> }> {
  const turns = new Turns();
  const environment = new Environment(workbench, turns);
  const app = buildApp(workbench, environment, turns, host);
  const { server, url } = await listen(app, { host, port, fix: 'Set HOST or PORT to another.' });
  const closeSockets = acceptSockets(server, environment, host);
  return {
    url,
    async close() {
      closeSockets();
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
