import { createPrivateKey } from 'node:crypto';
import { getPrivateKey } from '@probot/get-private-key';
import { UserError } from '../schemas/user-error.js';

const FIX =
  "Generate a private key in the App's settings on GitHub. Set PRIVATE_KEY to its text or its base64, or PRIVATE_KEY_PATH to the file.";

/** The App's key, in any of the forms that Probot takes. */
export function readPrivateKey(env: NodeJS.ProcessEnv): string {
  if (!env.PRIVATE_KEY && !env.PRIVATE_KEY_PATH) throw new UserError('PRIVATE_KEY is not set.', FIX);
  try {
    return createPrivateKey(getPrivateKey({ env })!).export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    throw new UserError(
      `${env.PRIVATE_KEY ? 'PRIVATE_KEY' : 'PRIVATE_KEY_PATH'} does not give a readable private key.`,
      FIX,
    );
  }
}
