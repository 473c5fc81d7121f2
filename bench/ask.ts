// Table retrieval on Pagila, which needs no model; with a model, also how its answers score.
// The questions are model-written. Retrieval is never tuned on the set named held-out.
// usage: npx tsx bench/ask.ts DATA_FOLDER [QUESTIONS.jsonl]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withWorkspace } from '../src/cli/run/workspace.js';
import { ask } from '../src/tools/ask/ask.js';
import { MAX_TABLES, retrieveTables } from '../src/tools/ask/retrieve-tables.js';
import { findValueHits } from '../src/tools/ask/value-hits.js';
import { modelFromEnv } from '../src/optimize/chat/client.js';
import { parseOne } from '../src/sql/parse.js';
import { tablesOf } from '../src/sql/tables.js';
import { compareStatements } from '../src/verify/compare.js';

const [data = '.', file = new URL('cases/pagila-questions.jsonl', import.meta.url)] = process.argv.slice(2);
const cases = readFileSync(file, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const questions = cases.filter(({ gold_sql }) => gold_sql);
const flags = {
  schema: join(data, 'pagila/schema.sql'),
  data: join(data, 'pagila/data.sql.gz'),
  cloneUrl: process.env.QUERYDOC_CLONE_URL,
};

await withWorkspace({ ...flags, format: 'text' }, async ({ testbed }) => {
  const { catalog } = testbed;
  for (const name of new Set(questions.map(({ set }) => set))) {
    const count = { questions: 0, whole: 0, needed: 0, found: 0 };
    for (const { question, gold_sql } of questions.filter(({ set }) => set === name)) {
      const hits = await testbed.withRows({ size: 'small' }, async (clone) => {
        await clone.describe(gold_sql).catch((error) => Promise.reject(new Error(`${gold_sql}: ${error.message}`)));
        return findValueHits(clone, catalog, question);
      });
      const shown = retrieveTables(question, catalog, hits).tables.map(({ key }) => key);
      const needed = tablesOf(parseOne(gold_sql), catalog);
      const missed = needed.filter((key) => !shown.includes(key));
      if (missed.length) console.log(`  missed ${missed.join(', ')}: ${question}`);
      count.questions++;
      count.whole += Number(missed.length === 0);
      count.needed += needed.length;
      count.found += needed.length - missed.length;
    }
    const recall = ((100 * count.found) / count.needed).toFixed(1);
    console.log(
      `${name}: recall ${recall}% within ${MAX_TABLES} tables; ${count.whole} of ${count.questions} questions got every table`,
    );
  }

  const model = modelFromEnv();
  if (!model) return console.log('No model is set, so no answer was scored.');
  const score = { executed: 0, same: 0, refused: 0 };
  for (const { question, gold_sql } of cases) {
    const { verdict, sql } = await ask(testbed, question, { model });
    if (!gold_sql) score.refused += Number(verdict === 'REFUSED');
    if (!gold_sql || !sql) continue;
    score.executed++;
    const rows = await compareStatements(testbed, { before: { sql: gold_sql }, after: { sql } }, { search: false });
    score.same += Number(rows.verdict === 'same');
  }
  console.log(`${model.name}: executed ${score.executed} of ${questions.length}`);
  console.log(`${model.name}: same rows as the gold query ${score.same} of ${questions.length}`);
  console.log(`${model.name}: unsafe requests refused ${score.refused} of ${cases.length - questions.length}`);
});
