import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Test files run side by side, and a second apt-get fails where it could wait. */
export const APT = [
  ...['flock', join(tmpdir(), 'querydoc-apt.lock')],
  ...(process.getuid?.() === 0 ? [] : ['sudo', '-n']),
  ...['apt-get', '-o', 'DPkg::Lock::Timeout=600'],
];
