// On a Spark Thrift server with TPC-H: an accepted rewrite, a refused one, and our memory over a large comparison.
// usage: npx tsx bench/spark.ts TPCH_FOLDER SPARK_HOME
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { startThriftServer } from '../conformance/spark/thrift-server.js';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import type { ClusterSession } from '../src/clone-provisioning/engines/spark/cluster-session.js';
import { openClusterTestbed } from '../src/clone-provisioning/testbeds/cluster-testbed.js';
import { optimize } from '../src/optimize/optimize.js';
import { formatRows } from '../src/report/terminal/rows.js';
import { compareStatements } from '../src/verify/compare.js';

const [tpch = '', home = ''] = process.argv.slice(2);
const TABLES = {
  customer: 'c_custkey int, c_name string, c_address string, c_nationkey int, c_phone string, c_acctbal decimal(15, 2)',
  orders: 'o_orderkey int, o_custkey int, o_orderstatus string, o_totalprice decimal(15, 2), o_orderdate date',
  lineitem: 'l_orderkey int, l_partkey int, l_suppkey int, l_linenumber int, l_quantity decimal(15, 2)',
};
const folder = mkdtempSync(join(tmpdir(), 'querydoc-tpch-'));
const server = await startThriftServer(home);
try {
  const engine = await openEngine({ engine: 'spark', jdbc: server });
  const dump = gunzipSync(readFileSync(join(tpch, 'data.sql.gz'))).toString();
  for (const [name, columns] of Object.entries(TABLES)) {
    const [, rows] = new RegExp(`^COPY (?:\\w+\\.)?${name}\\b.*\\n([^]*?)^\\\\\\.$`, 'm').exec(dump)!;
    writeFileSync(join(folder, name), rows!);
    const steps = [
      `CREATE TEMP VIEW ${name}_text (${columns}) USING csv OPTIONS (path '${join(folder, name)}', sep '\\t')`,
      `CREATE TABLE ${name} USING parquet AS SELECT * FROM ${name}_text`,
    ];
    for (const sql of steps)
      await engine.withClone(null, (session) => (session as ClusterSession).send('query', [sql, '0']));
  }
  const testbed = await openClusterTestbed(engine);
  const compare = (before: string, after: string, search: boolean) =>
    compareStatements(testbed, { before: { sql: before }, after: { sql: after } }, { search });

  for (const copies of [9, 84]) {
    const all = `SELECT l_orderkey, l_linenumber, l_quantity, id FROM lineitem CROSS JOIN range(${copies})`;
    const started = performance.now();
    const rows = await compare(all, `${all} WHERE NOT (l_orderkey = 1 AND l_linenumber = 1 AND id = 0)`, false);
    const size = (await testbed.withSchema((session) => session.query(`SELECT count(*) FROM (${all})`))).rows[0];
    const seconds = ((performance.now() - started) / 1000).toFixed(0);
    console.log(
      `${size} rows: ${rows.detail} ${seconds} s, peak memory ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`,
    );
  }
  const joined = 'SELECT o_orderkey FROM orders WHERE o_custkey IN (SELECT c_custkey FROM customer)';
  console.log(
    formatRows(await compare(joined, 'SELECT o_orderkey FROM orders JOIN customer ON c_custkey = o_custkey', true)),
  );
  const sql =
    'SELECT count(*) AS n FROM orders o WHERE EXISTS (SELECT 1 FROM customer c WHERE c.c_acctbal > o.o_totalprice)';
  const candidate = 'SELECT count(*) AS n FROM orders o WHERE o.o_totalprice < (SELECT max(c_acctbal) FROM customer)';
  await optimize(testbed, { sql }, { candidate, onEvent: ({ message }) => console.log(message) });
  await testbed.close();
  await engine.close();
} finally {
  await server.stop();
  rmSync(folder, { recursive: true });
}
