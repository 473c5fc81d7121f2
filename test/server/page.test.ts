import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { chromiumPath, launchBrowser } from '../support/browser.js';
import { sampleServer } from '../support/workbench.js';

const path = chromiumPath();

(path ? describe : describe.skip)('the page, in Chromium', () => {
  const served = sampleServer();
  let browser;
  beforeAll(async () => void (browser = await launchBrowser(path)));
  afterAll(() => browser.close());

  async function open(options = {}) {
    const page = await browser.newPage(options);
    const faults = [];
    page.setDefaultTimeout(150_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => request.url().startsWith(served.url) || faults.push(request.url()));
    await page.goto(served.url);
    return { page, faults };
  }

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
  });
});
