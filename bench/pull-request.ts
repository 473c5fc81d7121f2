// One pull request from its webhook to its check run, on TPC-H: a LEFT JOIN becomes a JOIN, and query 17 is added.
//   npm run build && npx tsx bench/pull-request.ts DATA_FOLDER [--engines postgres,pglite] [--quiet]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startStack } from './support/app-stack.js';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    engines: { type: 'string', default: 'postgres,pglite' },
    program: { type: 'string' },
    quiet: { type: 'boolean' },
  },
});
if (!positionals[0]) throw new Error('Name the data folder, which holds tpch/.');
const tpch = (path: string) => readFileSync(join(positionals[0]!, 'tpch', path));

const ORDERS = `-- name: CustomerOrders :many
SELECT c_name, count(o_orderkey) AS orders
FROM customer
LEFT JOIN orders ON o_custkey = c_custkey
GROUP BY c_custkey, c_name;
`;
const base = {
  // TPC-H's rows are public, so they may be shown.
  '.querydoc.yml': 'schema: db/schema.sql\ndata: db/data.sql.gz\nshow_user_rows: true\n',
  'db/schema.sql': tpch('schema.sql'),
  'db/data.sql.gz': tpch('data.sql.gz'),
  'queries/customers.sql': ORDERS,
};
const edits = {
  'queries/customers.sql': ORDERS.replace('LEFT JOIN', 'JOIN'),
  'queries/q17.sql': tpch('queries/q17.sql'),
};

const stack = await startStack(flags.program);
try {
  for (const engine of flags.engines.split(',')) {
    const worker = await stack.startWorker(engine);
    const pull = stack.github.repository(base).openPull(edits, { title: 'perf: simpler join' });
    const seconds = (await stack.review([pull])) / 1000;
    await stack.stop(worker);

    const { reviews, inline, checkRuns } = pull;
    for (const { path, line, body } of flags.quiet ? [] : [...reviews, ...inline]) {
      console.log(
        `\n===== ${path ? `Comment on ${path}:${line}` : 'Review'} =====\n${body.replace(/```json\n[^]*?\n```/g, '[JSON]')}`,
      );
    }
    const lost = inline.find(({ body }) => body.includes('"code":"rows_differ"'))?.body ?? '';
    const suggestion =
      inline.find(({ path, body }) => path === 'queries/q17.sql' && body.includes('```suggestion'))?.body ?? '';
    const showsRow = lost.includes('| before |') && lost.includes('Finding JSON');
    const speedup = /"speedup": ([\d.]+),\s+"source"/.exec(suggestion)?.[1];
    console.log(
      `\n${engine}, ${seconds.toFixed(1)} s: ${reviews.length} review; lost row ${showsRow ? 'shown' : 'MISSING'};`,
    );
    console.log(
      `  suggestion for query 17 ${suggestion ? `${Number(speedup).toFixed(1)}× faster` : 'MISSING'}; check run ${checkRuns.map(({ history, conclusion }) => `${history.join(' → ')}: ${conclusion}`).join('; ')}`,
    );
    if (!showsRow || !suggestion || checkRuns[0]?.conclusion !== 'failure') process.exitCode = 1;
  }
} finally {
  for (const { error } of stack.logs.filter(({ level }) => level === 'error')) console.error(error);
  await stack.close();
}
