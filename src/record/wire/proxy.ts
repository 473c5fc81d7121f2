import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { REFUSALS, type ApplicationLogin } from '../../clone-provisioning/engines/postgres/server/application-login.js';
import type { FrameReader } from '../../clone-provisioning/engines/postgres/wire/frames.js';
import { messageOf } from '../../schemas/user-error.js';
import type { SessionListener } from './call.js';
import { Conversation } from './conversation.js';
import { readOpening, refusal, welcome } from './handshake.js';

export interface Proxy {
  /** `DATABASE_URL` and the `PG…` variables that lead to it. */
  readonly env: Record<string, string>;
  /** Why some session could not be followed to its end, if one could not. */
  readonly fault: string | null;
  close(): Promise<void>;
}

/**
 * Stands between an application and the databases of one login, on loopback. Clients log in to it with a password
 * that is good nowhere else. After that every byte passes unchanged, and is read only once it is on its way.
 */
export async function startProxy(
  login: ApplicationLogin,
  follow: (database: string) => SessionListener,
): Promise<Proxy> {
  const password = randomBytes(18).toString('hex');
  const sockets = new Set<Duplex>();
  const secrets = new Map<number, number>();
  let fault: string | null = null;

  const track = (socket: Duplex): void => {
    sockets.add(socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket)));
  };

  function relay(from: Duplex, to: Duplex, reader: FrameReader): void {
    const read = (chunk: Buffer): void => {
      try {
        reader.push(chunk);
      } catch (error) {
        fault ??= messageOf(error);
        from.off('data', read);
      }
    };
    from.pipe(to);
    from.on('data', read).on('close', () => to.end());
  }

  async function serve(client: Socket): Promise<void> {
    const opening = await readOpening(client);
    if (opening.kind === 'cancel') {
      if (secrets.get(opening.pid) === opening.secret) await login.cancel(opening.pid);
      return void client.resume().end();
    }
    const { user = '', database = user, ...settings } = opening.parameters;
    if (opening.password !== password)
      return void client.end(
        refusal(REFUSALS.wrongPassword, 'password authentication failed: use DATABASE_URL or PGPASSWORD'),
      );
    const session = await login.connect(database, settings);
    track(session.stream);
    if (client.destroyed) return void session.stream.destroy();
    secrets.set(session.pid, session.secret);
    session.stream.on('close', () => secrets.delete(session.pid));
    const conversation = new Conversation(follow(database));
    client.write(welcome(session));
    relay(client, session.stream, conversation.client);
    relay(session.stream, client, conversation.server);
  }

  const server = createServer({ noDelay: true }, (client) => {
    track(client);
    serve(client).catch((error: { code?: string }) => {
      client.end(refusal(error.code?.length === 5 ? error.code : REFUSALS.connectionFailed, messageOf(error)));
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { address, port } = server.address() as AddressInfo;

  return {
    env: {
      DATABASE_URL: `postgresql://${login.role}:${password}@${address}:${port}/${login.database}`,
      PGHOST: address,
      PGPORT: String(port),
      PGUSER: login.role,
      PGPASSWORD: password,
      PGDATABASE: login.database,
      PGSSLMODE: 'disable',
    },
    get fault() {
      return fault;
    },
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
