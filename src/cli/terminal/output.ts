import { printable } from '../../report/terminal/printable.js';

export function print(text: string): void {
  clearTimeout(pending);
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, null, 2));
}

const QUIET_MS = 1500;
let isTalking = false;
let pending: NodeJS.Timeout | undefined;

/** The program talks on standard error; the library entry point, which shares its code, stays silent. */
export function startTalking(): void {
  isTalking = true;
}

export function remark(message: string): void {
  if (isTalking) process.stderr.write(`${printable(message)}\n`);
}

/** Says what is being done. A step that ends quickly is not mentioned. */
export function progress(message: string): void {
  clearTimeout(pending);
  pending = setTimeout(() => remark(`… ${message}`), QUIET_MS).unref();
}
