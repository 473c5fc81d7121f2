import { generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import { checkRoutes } from './check-routes.js';
import { codeRoutes, tarball } from './code-routes.js';
import { commentRoutes } from './comment-routes.js';
import { type Files, type Json, Repo } from './model.js';
import { type Answer, found, page, Refusal } from './route.js';

const APP = { id: 4242, slug: 'querydoc' };
const ROUTES = [...codeRoutes, ...commentRoutes, ...checkRoutes].map((route) => ({
  ...route,
  pattern: new RegExp(`^${route.at.replace('#', '(\\d+)')}$`),
}));
// An installation gets what the manifest asks for and no more, so the tests show that it is enough.
const manifest = parse(readFileSync(new URL('../../../app.yml', import.meta.url), 'utf8'));

interface Grant {
  installation: number;
  app: typeof APP;
  permissions: Record<string, string>;
}

export interface Fault {
  status: number;
  headers?: Record<string, string>;
  message?: string;
  /** The request is carried out, and only its answer is lost. */
  after?: boolean;
  /** The answer's JSON stops halfway. */
  cut?: boolean;
}

export interface Logged {
  op: string;
  repo?: Repo;
  status: number;
  at: number;
}

export const secondaryLimit = (seconds: number): Fault => ({
  status: 403,
  headers: { 'retry-after': String(seconds) },
  message: 'You have exceeded a secondary rate limit.',
});

export const primaryLimit = (seconds: number): Fault => ({
  status: 429,
  headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.ceil(Date.now() / 1000) + seconds) },
  message: 'API rate limit exceeded',
});

/** GitHub Enterprise Server's REST API, as far as querydoc uses it, with the rules that GitHub enforces. */
export class GitHubStandIn {
  readonly appId = APP.id;
  readonly requests: Logged[] = [];
  /** What `GET /app/hook/deliveries` lists, newest first. */
  readonly deliveries: Json[] = [];
  readonly redelivered: number[] = [];
  host = '';
  private readonly keys = generateKeyPairSync('rsa', { modulusLength: 2048 });
  readonly privateKey = this.keys.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
  private readonly repos = new Map<string, Repo>();
  private readonly tokens = new Map<string, Grant>();
  private readonly rules = new Set<(op: string, repo?: Repo) => Fault | undefined>();
  private readonly server = createServer(async (request, response) => {
    const { status = 200, headers, body } = await this.handle(request).catch((error) => refusalOf(error));
    const type = Buffer.isBuffer(body) ? 'application/octet-stream' : 'application/json; charset=utf-8';
    response
      .writeHead(status, { 'content-type': type, ...headers })
      .end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });

  static async start() {
    const github = new GitHubStandIn();
    github.server.keepAliveTimeout = 120_000;
    await once(github.server.listen(0, '127.0.0.1'), 'listening');
    github.host = `127.0.0.1:${(github.server.address() as AddressInfo).port}`;
    return github;
  }

  get baseUrl() {
    return `http://${this.host}/api/v3`;
  }

  /** The variables that point a worker here. */
  get env() {
    return { APP_ID: String(APP.id), PRIVATE_KEY: this.privateKey, GHE_HOST: this.host, GHE_PROTOCOL: 'http' };
  }

  repository(files: Files, { installation = 1, sha = undefined as string | undefined } = {}) {
    const repo = new Repo('acme', `shop${this.repos.size}`, installation, files, sha);
    this.repos.set(`acme/${repo.name}`, repo);
    return repo;
  }

  token(installation: number, permissions: Grant['permissions'] = manifest.default_permissions, app = APP) {
    const token = `ghs_${app.id}_${randomBytes(90).toString('base64url')}.${randomBytes(30).toString('base64url')}`;
    this.tokens.set(token, { installation, permissions, app });
    return token;
  }

  workflowToken(access: 'read' | 'write') {
    return this.token(
      1,
      { metadata: 'read', contents: 'read', pull_requests: access, checks: access },
      { id: 15368, slug: 'github-actions' },
    );
  }

  expireTokens() {
    this.tokens.clear();
  }

  /** Asks `rule` about every request. Gives the function that removes it. */
  intercept(rule: (op: string, repo?: Repo) => Fault | undefined) {
    this.rules.add(rule);
    return () => void this.rules.delete(rule);
  }

  fail(target: Repo | undefined, operation: string, fault: Fault, times = 1) {
    return this.intercept((op, repo) => (op === operation && repo === target && times-- > 0 ? fault : undefined));
  }

  calls(target: Repo | undefined, operation?: string) {
    return this.requests.filter(({ op, repo }) => repo === target && (!operation || op === operation));
  }

  async close() {
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private async handle(request: IncomingMessage): Promise<Answer> {
    const { op, repo, answer } = this.route(request, JSON.parse((await text(request)) || '{}'));
    const fault = [...this.rules].map((rule) => rule(op, repo)).find(Boolean);
    let result: Answer = { body: null };
    try {
      if (!fault || fault.after || fault.cut) result = answer();
    } catch (error) {
      result = refusalOf(error);
    }
    if (fault) result = { ...fault, body: { message: fault.message ?? 'Server Error' } };
    if (fault?.cut) result = { headers: { 'content-type': 'application/json' }, body: Buffer.from('[{"id": 1, "bo') };
    this.requests.push({ op, repo, status: result.status ?? 200, at: Date.now() });
    return result;
  }

  private route(request: IncomingMessage, body: Json): { op: string; repo?: Repo; answer(): Answer } {
    const url = new URL(request.url!, `http://${this.host}`);
    const bearer = request.headers.authorization?.split(' ')[1] ?? '';
    const [, root, name = '', rest = ''] = /^\/(codeload|api\/v3\/repos)\/([^/]+\/[^/]+)(.*)$/.exec(url.pathname) ?? [];
    if (!root) return this.appRoute(`${request.method} ${url.pathname.replace('/api/v3', '')}`, url, bearer);
    const repo = found(this.repos.get(name));
    if (root === 'codeload')
      return { op: 'codeload', repo, answer: () => ({ body: tarball(repo, found(repo.resolve(rest.slice(1)))) }) };

    const line = `${request.method} ${decodeURIComponent(rest)}`;
    const route = found(ROUTES.find(({ pattern }) => pattern.test(line)));
    const answer = () => {
      const grant = this.tokens.get(bearer);
      if (!grant) throw new Refusal(401, 'Bad credentials');
      if (grant.installation !== repo.installation) throw new Refusal(404, 'Not Found');
      const enough = request.method === 'GET' ? ['read', 'write'] : ['write'];
      if (!route.needs.some((need) => enough.includes(grant.permissions[need]!)))
        throw new Refusal(403, 'Resource not accessible by integration');
      const params = route.pattern.exec(line)!.slice(1);
      const pull = route.at.includes('#') ? found(repo.pulls[Number(params[0]) - 1]) : undefined;
      return route.answer({
        repo,
        pull: pull!,
        params,
        url,
        body,
        accept: request.headers.accept ?? '',
        app: grant.app,
      });
    };
    return { op: route.op, repo, answer };
  }

  private appRoute(line: string, url: URL, jwt: string): { op: string; answer(): Answer } {
    const id = Number(/\d+/.exec(line)?.[0]);
    const expires_at = new Date(Date.now() + 3_600_000).toISOString();
    const routes: Record<string, [string, () => Answer]> = {
      'GET /app': ['apps/get-authenticated', () => ({ body: APP })],
      'POST /app/installations/#/access_tokens': [
        'apps/create-token',
        () => ({ status: 201, body: { token: this.token(id), expires_at } }),
      ],
      'GET /app/hook/deliveries': ['apps/list-deliveries', () => page(url, this.deliveries)],
      'POST /app/hook/deliveries/#/attempts': [
        'apps/redeliver',
        () => (this.redelivered.push(id), { status: 202, body: {} }),
      ],
    };
    if (line === 'GET /user') throw new Refusal(403, 'Resource not accessible by integration');
    const [op, answer] = found(routes[line.replace(/\d+/, '#')]);
    if (!this.isAppJwt(jwt)) throw new Refusal(401, 'A JSON web token could not be decoded');
    return { op, answer };
  }

  private isAppJwt(jwt: string) {
    const [header, payload = '', signature = ''] = jwt.split('.');
    if (
      !verify('sha256', Buffer.from(`${header}.${payload}`), this.keys.publicKey, Buffer.from(signature, 'base64url'))
    )
      return false;
    const { iss, exp } = JSON.parse(Buffer.from(payload, 'base64url').toString());
    return Number(iss) === APP.id && exp * 1000 > Date.now();
  }
}

function refusalOf(error: unknown): Answer {
  return { status: error instanceof Refusal ? error.status : 500, body: { message: (error as Error).message } };
}
