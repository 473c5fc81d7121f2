// The process that holds PGlite. It speaks PostgreSQL's protocol on its standard input and output.
import { messageOf } from '../../../../schemas/user-error.js';
import { MEGABYTE } from '../../resources/engine-limits.js';
import { frame, HEADER_BYTES } from '../wire/frames.js';
import { CONTROL, type Control } from './control.js';
import { Database } from './database.js';
import { ParentPipe } from './parent-pipe.js';

const MAX_IDLE_BYTES = 600 * MEGABYTE;

const pipe = new ParentPipe();
const database = await Database.boot(pipe);

/** WebAssembly never gives memory back, so only a new process is small again. */
function leaveIfLarge(): void {
  if (process.memoryUsage.rss() > MAX_IDLE_BYTES) process.exit(0);
}

function obey(control: Control): void {
  if (control.action === 'rest') return leaveIfLarge();
  if (control.action === 'load') database.load(control.base, control.image, control.searchPath);
  else database.save(control.image, control.label);
  pipe.write(frame('Z', 'I'));
}

function reportCrash(error: unknown): void {
  // PostgreSQL has already said why, when it is the one that exits.
  if ((error as { name?: string }).name === 'ExitStatus') return;
  const overflow = messageOf(error).includes('call stack');
  const [code, message] = overflow
    ? ['54001', 'stack depth limit exceeded']
    : ['XX000', `PGlite crashed: ${messageOf(error)}`];
  pipe.write(frame('E', `C${code}\0M${message}\0\0`));
}

try {
  for (;;) {
    const message = pipe.next();
    if (message[0] === CONTROL.charCodeAt(0)) obey(JSON.parse(message.toString('utf8', HEADER_BYTES)) as Control);
    else database.run(message);
  }
} catch (error) {
  reportCrash(error);
  pipe.flush();
  process.exit(1);
}
