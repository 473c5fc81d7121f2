import { afterAll, beforeAll } from '@jest/globals';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { inTransaction } from '../../src/verify/concurrency/units/unit.js';
import { openTestEngine } from './engines.js';

export function unit(script, isolation = null) {
  const [body, end] = script.endsWith('; ROLLBACK') ? [script.slice(0, -10), 'ROLLBACK'] : [script, 'COMMIT'];
  const statements = body.split('; ').map((sql) => ({ sql, paramNames: [] }));
  return { name: 'it', kind: 'application', statements: inTransaction(statements, isolation, end) };
}

export function testbedsOn(name, schema) {
  const testbeds = {};
  let engine;
  beforeAll(async () => {
    engine = await openTestEngine(name);
    testbeds.base = testbeds.head = await openTestbedFromSql(engine, schema);
  });
  afterAll(async () => {
    await testbeds.head.close();
    await engine.close();
  });
  return testbeds;
}
