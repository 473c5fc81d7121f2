import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';

/**
 * A random password, and the SCRAM verifier that the server stores for it (RFC 5803). The password so stays out of the
 * server's log. Stretching protects guessable passwords only, so this one gets a single round.
 */
export function newLoginSecret(): { password: string; verifier: string } {
  const [password, salt] = [randomBytes(24).toString('hex'), randomBytes(16)];
  const salted = pbkdf2Sync(password, salt, 1, 32, 'sha256');
  const keyFor = (side: string): Buffer => createHmac('sha256', salted).update(`${side} Key`).digest();
  const stored = createHash('sha256').update(keyFor('Client')).digest('base64');
  const verifier = `SCRAM-SHA-256$1:${salt.toString('base64')}$${stored}:${keyFor('Server').toString('base64')}`;
  return { password, verifier };
}
