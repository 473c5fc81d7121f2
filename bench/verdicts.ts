// Reviews each small pull request of a set, such as verdicts.jsonl or access.jsonl, and scores it by its `expect`.
// usage: npx tsx bench/verdicts.ts FILE… [--only ID,ID] [--clone-url URL | --server] [--show]
import { parseArgs } from 'node:util';
import type { Engine, EngineOptions } from '../src/clone-provisioning/engine.js';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { memorySource } from '../src/extract/memory-source.js';
import { renderSummary } from '../src/report/summary.js';
import { review } from '../src/review/review.js';
import { readCases } from './support/read-cases.js';
import { meetsExpectation, problemsOf } from './support/review-kinds.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string' },
    'clone-url': { type: 'string', default: process.env.QUERYDOC_CLONE_URL },
    server: { type: 'boolean' },
    show: { type: 'boolean' },
  },
});
const engines = new Map<string | undefined, Promise<Engine>>();
const borrowEngine = (options: EngineOptions): Promise<Engine> => {
  if (!engines.has(options.engine)) engines.set(options.engine, openEngine(options));
  return engines.get(options.engine) as Promise<Engine>;
};
const engineOptions: EngineOptions = { cloneUrl: values['clone-url'], engine: values.server ? 'postgres' : undefined };

for (const file of positionals) {
  const cases = readCases(file).filter(({ id }) => values.only?.split(',').includes(id) ?? true);
  let right = 0;
  for (const { id, title, base, head, expect } of cases) {
    const started = performance.now();
    const report = await review(memorySource(base, head, title), { engineOptions, borrowEngine });
    const isRight = meetsExpectation(expect, report);
    right += Number(isRight);
    const said = [report.conclusion, ...problemsOf(report), ...report.skipped.map(({ reason }) => `skipped ${reason}`)];
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    console.log(`${isRight ? 'right' : 'WRONG'}  ${id} (${expect}): ${said.join('; ')}  ${seconds} s`);
    if (values.show) console.log(`${renderSummary(report, { maskUserRows: true })}\n`);
  }
  console.log(`${right} of ${cases.length} right`);
}
await Promise.all([...engines.values()].map(async (engine) => (await engine).close()));
