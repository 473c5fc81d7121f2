import { spawn } from 'node:child_process';

// `read` returns when our end of the pipe closes, which the kernel sees to even after a SIGKILL.
const SCRIPT = `
read -r dismissed && exit
[ -z "$1" ] || { kill -s "$2" -- "$1"; sleep 1; }
[ -z "$3" ] || rm -rf -- "$3"`;

interface Leftovers {
  /** A process, or when negative a process group. */
  pid?: number;
  signal?: 'KILL' | 'QUIT';
  folder?: string;
}

/** Ends a process and deletes a folder if this process dies first, however it dies. Gives what calls that off. */
export function endWithUs({ pid, signal = 'KILL', folder = '' }: Leftovers): () => void {
  const watcher = spawn('sh', ['-c', SCRIPT, 'sh', String(pid ?? ''), signal, folder], {
    detached: true,
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.on('error', () => {}).unref();
  watcher.stdin.on('error', () => {});
  return () => void watcher.stdin.end('\n');
}
