import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface TemplateFacts {
  searchPath: string;
  notes: unknown;
}

const cipherKey = (key: string): Buffer => createHash('sha256').update(`label ${key}`).digest();

/**
 * A template's facts are kept in its database's comment, which every role on the server can read. They describe a
 * user's schema, so they are encrypted under the template's key, which only someone who has that schema knows.
 */
export function sealFacts(key: string, facts: TemplateFacts): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', cipherKey(key), nonce);
  const body = Buffer.concat([cipher.update(deflateRawSync(JSON.stringify(facts))), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64');
}

/** Null when the text is damaged. */
export function unsealFacts(key: string, sealed: string): TemplateFacts | null {
  try {
    const bytes = Buffer.from(sealed, 'base64');
    const decipher = createDecipheriv('aes-256-gcm', cipherKey(key), bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const body = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
    return JSON.parse(inflateRawSync(body).toString()) as TemplateFacts;
  } catch {
    return null;
  }
}
