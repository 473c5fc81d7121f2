import { test, expect } from '@jest/globals';
import { openTestEngine } from '../../support/engines.js';
test('x', async () => {
  const e = await openTestEngine('postgres');
  expect((await e.withClone(null, (c) => c.query('select 1'))).rows).toEqual([['1']]);
  await e.close();
  console.log(process.env.QUERYDOC_TEST_REDIS_URL);
});
