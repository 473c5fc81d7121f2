import { afterAll, beforeAll } from '@jest/globals';
import { dataFromDisk } from '../../src/clone-provisioning/data-source.js';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { readUserFile } from '../../src/cli/options/read-file.js';
import { SAMPLE_DATABASE, sampleQueries } from '../../src/server/workbench/samples.js';
import { startServer } from '../../src/server/start-server.js';
import { openTestEngine } from './engines.js';
import { folderWith } from './program.js';

export const post = (url: string, body: unknown, headers = {}) =>
  fetch(url, { method: 'POST', body: JSON.stringify(body), headers });

/** Serves the sample database for one test file. The fields are filled in before its first test. */
export function sampleServer(environment = {}) {
  const served: any = {};
  let engine, server;
  beforeAll(async () => {
    engine = await openTestEngine('postgres');
    const testbed = await openTestbedFromSql(engine, await readUserFile(SAMPLE_DATABASE.schema), {
      data: await dataFromDisk(SAMPLE_DATABASE.data),
    });
    served.workbench = {
      testbed,
      config: {},
      source: null,
      samples: await sampleQueries(),
      budgetSeconds: 120,
      runsFolder: folderWith({}),
      environment,
    };
    server = await startServer(served.workbench, '127.0.0.1', 0);
    served.url = server.url;
  });
  afterAll(async () => {
    await server.close();
    await served.workbench.testbed.close();
    await engine.close();
  });
  return served;
}

/** Runs a query from the page, and waits for its report. */
export async function submit(page, sql: string, candidate?: string) {
  await page.fill('#sql', sql);
  if (candidate) {
    if (!(await page.isVisible('#candidate'))) await page.click('#own-rewrite summary');
    await page.fill('#candidate', candidate);
  }
  await page.click('#run');
  await page.locator('#verdict').waitFor();
}
