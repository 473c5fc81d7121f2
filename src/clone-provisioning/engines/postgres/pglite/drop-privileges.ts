import type { PostgresModule } from './runtime.js';

const BOOTSTRAP_SUPERUSER = 10;
const NEARBY_WORDS = 8;

let sessionUserAt: number | undefined;

/** The one word that changes what `GetSessionUserId` says. */
function findSessionUser(module: PostgresModule, words: Uint32Array, role: number): number {
  for (let at = words.indexOf(role); at >= 0; at = words.indexOf(role, at + 1)) {
    words[at] = role + 1;
    const found = module._GetSessionUserId() !== role;
    words[at] = role;
    if (found) return at;
  }
  throw new Error("can't find PGlite's session user");
}

/**
 * Makes the session's role the one that it logged in as, after SET SESSION AUTHORIZATION.
 *
 * PGlite always logs in as the superuser, and PostgreSQL lets any session go back to its login. There is no call to
 * change that, so this overwrites the variable, `AuthenticatedUserId`, which lies beside the session user.
 */
export function forgetSuperuserLogin(module: PostgresModule): void {
  const words = new Uint32Array(module.HEAPU8.buffer);
  const role = module._GetSessionUserId();
  sessionUserAt ??= findSessionUser(module, words, role);
  const nearby = words.subarray(sessionUserAt - NEARBY_WORDS, sessionUserAt + NEARBY_WORDS);
  const login = nearby.indexOf(BOOTSTRAP_SUPERUSER);
  if (role === BOOTSTRAP_SUPERUSER || login < 0 || login !== nearby.lastIndexOf(BOOTSTRAP_SUPERUSER)) {
    throw new Error("can't drop PGlite's privileges");
  }
  nearby[login] = role;
}
