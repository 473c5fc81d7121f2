import { failureOf } from './failures.js';
import type { Replies, Reply, Request } from './messages.js';
import { Session } from './session.js';

let session: Session | undefined;

async function answer(request: Request): Promise<Replies[keyof Replies]> {
  if (request.action === 'open') session = await Session.open(request);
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
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
