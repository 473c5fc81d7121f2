import { createInterface } from 'node:readline';
import { UserError } from '../../schemas/user-error.js';
import { readCases, type Case } from '../../tools/replay/read-cases.js';
import { readUserFile } from '../options/read-file.js';

async function* standardInput(signal: AbortSignal): AsyncGenerator<Case> {
  let count = 0;
  for await (const line of createInterface({ input: process.stdin, signal })) {
    count++;
    for (const one of readCases(line)) yield one.id === 'line 1' ? { ...one, id: `line ${count}` } : one;
  }
}

function* repeated(cases: Case[], times: number): Generator<Case> {
  for (let round = 0; round < times; round++) yield* cases;
}

/** The cases of a file, `times` over, or of standard input as its lines arrive. */
export async function streamCases(
  path: string,
  times: number,
  signal: AbortSignal,
): Promise<AsyncIterable<Case> | Iterable<Case>> {
  if (path === '-') return standardInput(signal);
  const cases = readCases(await readUserFile(path));
  if (cases.length === 0)
    throw new UserError(`${path} holds no cases.`, 'Write one to a line: {"baseline_sql": "…", "draft_sql": "…"}');
  return repeated(cases, times);
}
