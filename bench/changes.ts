// Reviews each small pull request of changes.jsonl and says whether its kind of fault was caught.
// usage: npx tsx bench/changes.ts DATA_FOLDER
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { memorySource } from '../src/extract/memory-source.js';
import { review } from '../src/review/review.js';
import { matchesKind, problemsOf } from './support/review-kinds.js';

const lines = readFileSync(join(process.argv[2] ?? '.', 'changes.jsonl'), 'utf8')
  .trim()
  .split('\n');
let right = 0;
for (const { id, kind, base, head } of lines.map((line) => JSON.parse(line))) {
  const started = performance.now();
  const report = await review(memorySource(base, head), {
    engineOptions: { cloneUrl: process.env.QUERYDOC_CLONE_URL },
  });
  const isRight = matchesKind(kind, report);
  right += Number(isRight);
  const rows = report.findings.flatMap(({ rows }) =>
    rows ? `${rows.verdict}${rows.witness ? `, ${rows.witness.row_count}-row witness` : ''}` : [],
  );
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(
    `${isRight ? 'right' : 'WRONG'}  ${id} (${kind}): ${[...problemsOf(report), ...rows].join('; ')}  ${seconds} s`,
  );
}
console.log(`${right} of ${lines.length} right`);
