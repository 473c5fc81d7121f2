import picocolors from 'picocolors';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
const forced = Boolean(FORCE_COLOR) && FORCE_COLOR !== '0';

/** picocolors alone would also colour a pipe whenever CI is set. */
export const colours = picocolors.createColors(!NO_COLOR && (forced || (process.stdout.isTTY && TERM !== 'dumb')));
