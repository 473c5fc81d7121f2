import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { chromium } from 'playwright-core';
import { APT } from './apt.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const MAC = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

function find() {
  const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return [process.env.CHROMIUM ?? '', ...onPath, MAC].find(existsSync);
}

/** Chromium's path, installed from Debian when it is missing and that is allowed; otherwise undefined. */
export function chromiumPath() {
  if (find()) return find();
  try {
    for (const args of [['update'], ['install', '-y', '--no-install-recommends', 'chromium', 'fonts-dejavu-core']]) {
      execFileSync(APT[0]!, [...APT.slice(1), ...args], {
        stdio: 'ignore',
        env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
      });
    }
  } catch (error) {
    if (process.env.CI) throw error;
    console.warn('The page is not tested: install Chromium, or name it in CHROMIUM.');
  }
  return find();
}

/** One browser for a test file. A page comes with its script errors, and its requests to anywhere else. */
export function pageOpener(executablePath: string) {
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking'];
  let browser;
  beforeAll(async () => void (browser = await chromium.launch({ executablePath, args })));
  afterAll(() => browser.close());
  return async (url: string, options = {}) => {
    const page = await browser.newPage(options);
    const faults = [];
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
    await page.goto(url);
    return { page, faults };
  };
}
