import { randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { optimize } from '../../src/optimize/optimize.js';
import type { OptimizeOptions } from '../../src/optimize/gate/options.js';
import { Playbook } from '../../src/optimize/gate/playbook.js';
import { fixturePath, useShop } from './shop.js';

const shop = useShop();

test('a candidate that changed rows is refused from memory, under the same schema, config and scope only', async () => {
  const scope = randomUUID();
  const attempt = async (options: OptimizeOptions = {}, testbed = shop.testbed) => {
    const settings = { candidate: 'SELECT name FROM regions', scope, model: null, ...options };
    return (await optimize(testbed, { sql: 'SELECT DISTINCT name FROM regions' }, settings)).attempts[0];
  };
  const first = await attempt();
  expect(first).not.toHaveProperty('remembered');
  expect(await attempt({ candidate: 'select  name from regions' })).toMatchObject({
    verdict: 'ROW_DIFF',
    remembered: true,
    rows: first?.rows,
  });
  expect(await attempt({ scope: randomUUID() })).not.toHaveProperty('remembered');
  expect(await attempt({ allowNarrowing: true })).not.toHaveProperty('remembered');
  expect(await attempt({}, Object.create(shop.testbed, { key: { value: 'changed' } }))).not.toHaveProperty(
    'remembered',
  );
});

test('an entry of version 1 opens, and damaged or newer ones are passed over', async () => {
  const playbook = new Playbook(randomUUID());
  mkdirSync(playbook.folder, { recursive: true });
  copyFileSync(fixturePath('playbook-v1.json'), join(playbook.folder, 'a.json'));
  writeFileSync(join(playbook.folder, 'b.json'), '{"version": 1, "que');
  writeFileSync(join(playbook.folder, 'c.json'), '{"version": 2}');
  expect(await playbook.entries()).toMatchObject([{ version: 1, attempt: { verdict: 'ROW_DIFF' } }]);
});

test('writers at the same time lose nothing, and its size is bounded', async () => {
  const scope = randomUUID();
  const record = (i: number) =>
    new Playbook(scope).record('context', `SELECT ${i}`, {
      source: 'model',
      sql: 'SELECT 1',
      verdict: 'NO_GAIN',
      reason: '',
      rows: null,
      timing: null,
    });
  await Promise.all(Array.from({ length: 498 }, (_, i) => record(i)));
  expect(await new Playbook(scope).entries()).toHaveLength(498);
  for (let i = 498; i < 505; i++) await record(i);
  expect(readdirSync(new Playbook(scope).folder)).toHaveLength(500);
});
