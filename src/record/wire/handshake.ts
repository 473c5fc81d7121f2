import { once } from 'node:events';
import type { Socket } from 'node:net';
import { frame } from '../../clone-provisioning/engines/postgres/wire/frames.js';
import { MessageReader } from './message-reader.js';

const CANCEL_REQUEST = 80877102;
const ENCRYPTION_REQUESTS = [80877103, 80877104];
const PROTOCOL_3 = 3 << 16;
const MAX_BYTES = 10_000;
const [AUTHENTICATED, SEND_PASSWORD] = [0, 3];

export type Opening =
  | { kind: 'cancel'; pid: number; secret: number }
  | { kind: 'login'; parameters: Record<string, string>; password: string };

function int32(...numbers: number[]): Buffer {
  const bytes = Buffer.alloc(4 * numbers.length);
  numbers.forEach((number, at) => bytes.writeInt32BE(number, 4 * at));
  return bytes;
}

async function take(socket: Socket, length: number): Promise<Buffer> {
  for (;;) {
    const bytes = socket.read(length) as Buffer | null;
    if (bytes?.length === length) return bytes;
    if (bytes || socket.readableEnded) throw new Error('The client left.');
    await once(socket, 'readable');
  }
}

async function takeMessage(socket: Socket): Promise<MessageReader> {
  const length = (await take(socket, 4)).readInt32BE();
  if (length <= 4 || length > MAX_BYTES) throw new Error("This is not PostgreSQL's protocol.");
  return new MessageReader(await take(socket, length - 4));
}

/** Plays the server up to the password. Encryption is declined, since it all stays on loopback. */
export async function readOpening(socket: Socket): Promise<Opening> {
  const message = await takeMessage(socket);
  const code = message.int32();
  if (code === CANCEL_REQUEST) return { kind: 'cancel', pid: message.int32(), secret: message.int32() };
  if (ENCRYPTION_REQUESTS.includes(code)) {
    socket.write('N');
    return readOpening(socket);
  }
  const parameters: Record<string, string> = {};
  for (let name = message.text(); name; name = message.text()) parameters[name] = message.text();
  if (code !== PROTOCOL_3) socket.write(frame('v', int32(PROTOCOL_3, 0)));
  socket.write(frame('R', int32(SEND_PASSWORD)));
  await take(socket, 1);
  return { kind: 'login', parameters, password: (await takeMessage(socket)).text() };
}

/** What a server sends once it has let a client in. */
export function welcome({
  status,
  pid,
  secret,
}: {
  status: Record<string, string>;
  pid: number;
  secret: number;
}): Buffer {
  return Buffer.concat([
    frame('R', int32(AUTHENTICATED)),
    ...Object.entries(status).map(([name, value]) => frame('S', `${name}\0${value}\0`)),
    frame('K', int32(pid, secret)),
    frame('Z', 'I'),
  ]);
}

export function refusal(code: string, message: string): Buffer {
  return frame('E', `SFATAL\0VFATAL\0C${code}\0M${message}\0\0`);
}
