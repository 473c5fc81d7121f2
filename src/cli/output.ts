/** Control characters in a user's SQL or rows must not drive the terminal. */
export function printable(text: string): string {
  // eslint-disable-next-line no-control-regex
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, '\ufffd');
}

export function print(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, null, 2));
}

const QUIET_MS = 1500;
let pending: NodeJS.Timeout | undefined;

/** Tells standard error what is being done. A step that ends quickly is not mentioned. */
export function progress(message: string): void {
  clearTimeout(pending);
  pending = setTimeout(() => process.stderr.write(`… ${printable(message)}\n`), QUIET_MS).unref();
}
