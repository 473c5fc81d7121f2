import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { failureOf } from './failures.js';
import type { Replies, Reply, Request } from './messages.js';
import { Session } from './session.js';

let session: Session | undefined;
let folder: string | undefined;

async function answer(request: Request): Promise<Replies[keyof Replies]> {
  if (request.action === 'open') {
    folder = dirname(request.database);
    session = await Session.open(request);
  }
  if (!session) throw new Error('No database is open.');
  if (request.action === 'run') return session.run(request);
  if (request.action === 'describe') return session.describe(request.sql);
  if (request.action === 'close') session.close();
  return null;
}

process.on('message', async (request: Request) => {
  const reply: Reply = await answer(request).then(
    (value) => ({ value }),
    (error: unknown) => ({ failure: failureOf(error, 'sql' in request ? request.sql : '') }),
  );
  process.send?.(reply);
});
// A parent that was killed could not delete the clone.
process.on('disconnect', () => {
  try {
    if (folder) rmSync(folder, { recursive: true, force: true });
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
});
