import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { startServer } from '../../src/server/start-server.js';
import { chromiumPath, pageOpener } from '../support/browser.js';
import { startModelStandIn } from '../support/model-stand-in.js';
import { folderWith } from '../support/program.js';
import { post, sampleServer, submit } from '../support/workbench.js';

const path = chromiumPath();

(path ? describe : describe.skip)('the page, in Chromium', () => {
  const served = sampleServer();
  const openAt = pageOpener(path);
  const open = (options = {}) => openAt(served.url, options);
  const stored = async (sql) => (await post(`${served.url}/run`, { input: { sql } })).json();
  const ONE_DAY = "SELECT id FROM orders WHERE placed_at::date = DATE '2025-03-14'";

  test('by keyboard alone, a sample is picked, run and approved', async () => {
    const { page, faults } = await open();
    await page.locator('#slow button').first().waitFor();
    for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Enter', 'Control+Enter']) await page.keyboard.press(key);
    await page.locator('#progress li').nth(1).waitFor({ state: 'attached' });
    expect(await page.locator('#verdict').textContent()).toContain('× faster');
    expect(await page.locator('.plan .tag').count()).toBe(2);
    expect(await page.locator('svg circle').count()).toBeGreaterThan(3);
    expect(await page.locator('.diff .good').count()).toBeGreaterThan(0);
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    await page.locator('#approve[aria-pressed=true]').waitFor();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Download patch').press('Enter'),
    ]);
    expect([download.suggestedFilename(), faults]).toEqual(['query.patch', []]);
  });

  test('on a narrow dark screen, a counterexample shows markup as text', async () => {
    const { page, faults } = await open({ viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
    const markup = '<img src=x onerror=alert(1)>';
    await page.fill('#sql', `SELECT name FROM customers WHERE name = '${markup}' OR id = 1`);
    await page.click('form summary');
    await page.fill('#candidate', 'SELECT name FROM customers WHERE id = 1');
    await page.click('#run');
    await page.locator('#verdict').waitFor();
    expect(await page.locator('#report td').allTextContents()).toContain(markup);
    expect([await page.locator('img').count(), faults]).toEqual([0, []]);
    const look = await page.evaluate(
      '[document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]',
    );
    expect(look).toEqual([360, 'rgb(15, 19, 24)']);
    expect((await page.locator('#verdict').boundingBox()).y).toBeLessThan(300);
  });

  test('links, Back and a reload show the run of the address, and a decision goes to it', async () => {
    const [first, second] = [await stored(ONE_DAY), await stored(ONE_DAY.replace('14', '15'))];
    const { page, faults } = await open();
    const shows = ({ id }) => page.locator(`a[href="/runs/${id}/trace"]`).waitFor();
    await page.fill('#sql', 'SELECT a draft');
    for (const run of [first, second]) await page.goto(`${served.url}/#${run.id}`).then(() => shows(run));
    await page.click('#reject');
    await page.locator(`#runs a[href="#${second.id}"]`).getByText('rejected').waitFor();
    expect((await (await fetch(`${served.url}/runs/${first.id}`)).json()).decision).toBeNull();

    await page.goBack().then(() => shows(first));
    expect(await page.inputValue('#sql')).toBe(ONE_DAY);
    await page.fill('#sql', 'SELECT 1\nFROM');
    await page.reload().then(() => shows(first));
    expect(await page.inputValue('#sql')).toBe('SELECT 1\nFROM');
    expect(await page.locator('.editor .line-numbers').first().textContent()).toBe('1\n2');
    await page.goBack().then(() => page.locator('#welcome').waitFor());
    expect(await page.inputValue('#sql')).toBe('SELECT a draft');

    await page.goto(`${served.url}/#nothing`);
    await page.reload();
    await page.getByText('There is no run with that id').waitFor();
    await page.locator('#runs a').nth(1).waitFor();
    expect(faults).toEqual([]);
  });

  test('a refused candidate comes first, with how its rows differ, and a closed one is not sent', async () => {
    const { page } = await open();
    const lead = () => page.locator('#report .card').first().textContent();
    await submit(page, ONE_DAY, ONE_DAY.replace('14', '15'));
    expect(await lead()).toMatch(
      /refused[^]*It changes the result[^]*\b1[67]\d rows differ[^]*Only from the original[^]*Only from the rewrite/,
    );
    expect(await page.locator('#report h3').first().textContent()).toMatch(/^Another rewrite.* faster/);

    const ids = 'SELECT id FROM products ORDER BY id';
    await submit(page, ids, `${ids} DESC`);
    expect(await lead()).toContain('only the order differs');

    await page.click('#own-rewrite summary');
    await submit(page, 'SELECT DISTINCT country FROM customers');
    const text = await page.locator('#report').textContent();
    expect(text).toContain('safe only if customers.country is unique');
    expect(text).not.toContain('your candidate');
  });

  test('the patch and the copy keep named placeholders and a last-line comment', async () => {
    const { page } = await open({ permissions: ['clipboard-read', 'clipboard-write'] });
    const sql =
      "-- One day\nSELECT id FROM orders\nWHERE placed_at::date = DATE '2025-03-14' AND id > :after\n-- by day\n";
    await submit(page, sql);
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download patch').click()]);
    const cwd = folderWith({ 'query.sql': sql });
    execFileSync('git', ['apply', await download.path()], { cwd });
    const patched = readFileSync(`${cwd}/query.sql`, 'utf8');
    expect(patched).toMatch(/^-- One day\n[^]*placed_at >=[^]*:after\n-- by day\n$/);
    await page.getByText('Copy rewrite').click();
    await page.getByText('Copied').waitFor();
    expect(await page.evaluate('navigator.clipboard.readText()')).toBe(patched);
  });

  test('an empty query and a stopped server get plain words, and Cancel frees the database', async () => {
    const own = await startServer(served.workbench, '127.0.0.1', 0);
    const { page } = await openAt(own.url);
    await page.click('#run');
    await page.getByText('Type a query first').waitFor();

    await page.fill('#sql', 'SELECT count(*) FROM orders a, orders b, orders c WHERE a.id + b.id > c.id');
    await page.click('#run');
    await page.getByText('Planning the query').waitFor();
    await page.waitForTimeout(500);
    await page.click('#cancel');
    await page.getByText('The run was cancelled').waitFor();
    // Runs take turns, so one that was left to reach its time limit would be in the history by now.
    await submit(page, 'SELECT 1');
    expect(JSON.stringify(await (await fetch(`${own.url}/runs`)).json())).not.toContain('orders c');

    await own.close();
    await page.click('#run');
    await page.getByText('The server did not answer').waitFor();
  });

  test("a model's rewrite is verified and shown, and a question's answer becomes the query", async () => {
    const fast = 'SELECT id FROM orders WHERE id = 7';
    const answers = {
      diagnosis: { cause: 'A needless hash.', strategy: 'Drop it.', risks: [] },
      other: { sql: fast, refusal: null },
    };
    const model = await startModelStandIn(({ name }) => ({ json: answers[name] ?? answers.other }));
    const { page, faults } = await open();
    await page.fill('#question', 'Which order is the seventh?');
    await page.click('#ask');
    await page.locator('#answer').getByText('OPENAI_API_KEY').waitFor();
    Object.assign(process.env, model.env);
    try {
      await page.click('#ask');
      await page.getByText('Use as the query').click();
      expect([await page.locator('#answer td').textContent(), await page.inputValue('#sql')]).toEqual(['7', fast]);

      await submit(page, 'SELECT id FROM orders WHERE id::float8 = 7 AND md5(status) IS NOT NULL');
      expect(await page.locator('#report').textContent()).toMatch(/× faster[^]*From the model[^]*A needless hash/);
      expect(faults).toEqual([]);
    } finally {
      for (const name of Object.keys(model.env)) delete process.env[name];
      await model.close();
    }
  });
});
