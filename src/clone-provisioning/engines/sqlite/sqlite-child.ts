import { readFileSync, writeFileSync } from 'node:fs';
import { failureOf } from './failures.js';
import type { Failure, Replies, Request } from './messages.js';
import { Session } from './session.js';

const sessions = new Map<number, Session>();

function answer(request: Request): Replies[keyof Replies] {
  if (request.action === 'open')
    sessions.set(request.database, new Session(request.image ? readFileSync(request.image) : null, request.maxBytes));
  const session = sessions.get(request.database);
  if (!session) throw new Error('No such database is open.');
  if (request.action === 'run') return session.run(request.steps, request.timeoutMs, request.maxRows);
  if (request.action === 'describe') return session.describe(request.sql);
  if (request.action === 'attach') session.attach(request.schema, request.bytes, request.log);
  if (request.action === 'save') writeFileSync(request.path, session.image());
  if (request.action === 'close' && sessions.delete(request.database)) session.close();
  return null;
}

/** Any other error is a fault of the engine, and ends the process. */
function refusalIn(error: Error): Failure {
  if (error.name === 'WasmAllocError') return failureOf('out of memory', '', -1, true);
  if (!('resultCode' in error)) throw error;
  // The bindings put the name of a result code before SQLite's own words.
  return failureOf(error.message.replace(/^.*result code \d+: /, ''), '', -1, true);
}

process.on('message', (request: Request) => {
  try {
    process.send?.({ value: answer(request) });
  } catch (error) {
    process.send?.({ failure: error instanceof Error ? refusalIn(error) : error });
  }
});
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
