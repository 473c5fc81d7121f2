import { expect, test } from '@jest/globals';
import { jdbcOptions } from '../../../src/cli/options/jdbc-flags.js';
import { openEngine } from '../../../src/clone-provisioning/engines/open-engine.js';
import { whyNoRead } from '../../../src/sql/dialects/spark/tokens.js';

test.each([
  "SELECT 'it\\'s; an insert', `delete` FROM t -- update",
  'WITH a AS (SELECT 1) /* outer /* insert */ merge */ SELECT /*+ BROADCAST(a) */ * FROM a JOIN b USING (id)',
])('%s only reads', (sql) => expect(whyNoRead(sql)).toBeNull());

test.each([
  'DROP TABLE t',
  'WITH a AS (SELECT 1) INSERT INTO t SELECT * FROM a',
  "FROM (SELECT r'\\') a INSERT INTO t SELECT * -- '",
  'SELECT 1; DROP TABLE t',
  "SELECT TRANSFORM(a) USING 'cat' FROM t",
  "SELECT `reflect`('java.lang.Math', 'random')",
  "SELECT '${x}'",
])('%s is refused', (sql) => expect(whyNoRead(sql)).not.toBeNull());

test("a review's options never open a cluster", () =>
  expect(openEngine({ engine: 'spark' })).rejects.toThrow(/only `verify`/));

test('a missing driver and a missing Java are named', async () => {
  const open = (driver) => openEngine({ engine: 'spark', jdbc: { url: 'jdbc:none:', driver } });
  await expect(open('no-such.jar')).rejects.toThrow(/no JDBC driver at no-such.jar/);
  const { JAVA_HOME = '' } = process.env;
  process.env.JAVA_HOME = '/no/such/java';
  await expect(open('.').finally(() => (process.env.JAVA_HOME = JAVA_HOME))).rejects.toThrow(/needs Java/);
});

test('a password in the URL is refused, and not repeated', () =>
  expect(() => jdbcOptions({ jdbcUrl: 'jdbc:hive2://127.0.0.1/;password=hunter2', jdbcDriver: '.' })).toThrow(
    /^(?!.*hunter2).*holds a password/,
  ));
