import { counted } from './counted.js';
import type { DataOrigin, Timing } from './rows.js';

export function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

/** The first sentence of a message is its verdict. */
export function splitVerdict(message: string): [verdict: string, rest: string] {
  const outsideCode = message.replace(/`[^`]*`/g, (code) => 'x'.repeat(code.length));
  const end = outsideCode.search(/[.!?]\s/);
  return end < 0 ? [message, ''] : [message.slice(0, end + 1), message.slice(end + 1).trim()];
}

export function dataName(origin: DataOrigin | undefined): string {
  return origin === 'user' ? 'your data' : 'generated data';
}

/** A ratio, never milliseconds: the clone's times are not production's. */
export function describeTiming(timing: Timing): string {
  const basis = `on ${dataName(timing.origin)}, over ${counted(timing.pairs, 'pair')} of runs`;
  if (timing.verdict === 'no_change') return `no measurable change in speed ${basis}`;
  const ratio = timing.verdict === 'faster' ? timing.speedup : 1 / timing.speedup;
  return `${timing.at_least ? 'at least ' : ''}${ratio.toFixed(ratio < 10 ? 1 : 0)}× ${timing.verdict} ${basis}`;
}
