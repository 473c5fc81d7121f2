import { isatty } from 'node:tty';
import picocolors from 'picocolors';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
const forced = Boolean(FORCE_COLOR) && FORCE_COLOR !== '0';

/** Given undefined, as `stdout.isTTY` is for a pipe, picocolors decides by itself and colours whenever CI is set. */
export const colours = picocolors.createColors(!NO_COLOR && (forced || (isatty(1) && TERM !== 'dumb')));
