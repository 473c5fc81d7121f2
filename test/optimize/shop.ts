import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll } from '@jest/globals';
import { dataFromDisk } from '../../src/clone-provisioning/data-source.js';
import type { EngineOptions } from '../../src/clone-provisioning/engine.js';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import type { Testbed } from '../../src/clone-provisioning/testbed.js';
import { openTestEngine } from '../support/engines.js';

export const fixturePath = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** The shop schema on a server, with its rows, open for the tests of the enclosing block. */
export function useShop(options: EngineOptions = {}): { testbed: Testbed } {
  const shop = {} as { testbed: Testbed };
  beforeAll(async () => {
    const engine = await openTestEngine('postgres', options);
    const data = await dataFromDisk(fixturePath('shop-rows.sql'));
    shop.testbed = await openTestbedFromSql(engine, readFileSync(fixturePath('shop.sql'), 'utf8'), { data });
  });
  afterAll(async () => {
    await shop.testbed.close();
    await shop.testbed.engine.close();
  });
  return shop;
}
