import type { IncomingMessage } from 'node:http';

/** GitHub sends nothing larger. */
export const MAX_BODY_BYTES = 25 * 1024 * 1024;
/** A body's signature can be checked only once it is all read, so strangers can make us hold this much. */
const MAX_HELD_BYTES = 8 * MAX_BODY_BYTES;

let held = 0;

/** The body, or the status that refuses it. Reading stops at the first byte too many. */
export async function readBody(request: IncomingMessage): Promise<string | 413 | 503> {
  if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return 413;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      size += chunk.length;
      held += chunk.length;
      if (size > MAX_BODY_BYTES) return 413;
      if (held > MAX_HELD_BYTES) return 503;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  } finally {
    held -= size;
  }
}
