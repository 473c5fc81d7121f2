import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execFile, spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { readCases } from '../../bench/support/read-cases.js';
import { memorySource } from '../../src/extract/memory-source.js';
import { review } from '../../src/review/review.js';
import { openTestEngine } from '../../test/support/engines.js';
import { withClient, withDatabase } from '../support/database.js';
import { debianPackages } from '../support/install.js';

const REPLAYS = 20;
const files = ['bench/cases/races.yml', ...(process.env.QUERYDOC_RACE_CASES?.split(',') ?? [])];
const cases = files.flatMap(readCases).filter(({ expect }) => expect.includes('race'));
let engine, tester;

function findTester() {
  const versions = existsSync('/usr/lib/postgresql') ? readdirSync('/usr/lib/postgresql') : [];
  return versions
    .map((one) => `/usr/lib/postgresql/${one}/lib/pgxs/src/test/isolation/isolationtester`)
    .find(existsSync);
}

beforeAll(async () => {
  if (!findTester()) await debianPackages('isolationtester', ['postgresql-client']);
  [tester, engine] = [findTester(), await openTestEngine('postgres')];
});
afterAll(() => engine.close());

async function replay(url, spec, deadlockTimeout) {
  const env = { ...process.env, PGOPTIONS: `-c deadlock_timeout=${deadlockTimeout}` };
  const running = promisify(execFile)(tester, [url], { env, timeout: 30_000 });
  running.child.stdin.end(spec);
  return (await running).stdout;
}

/** What each step gave, whatever their order. Clocks and random keys are left out. */
function resultsOf(output) {
  const steady = output
    .replace(/\w{3} \w{3} \d\d \d\d:\S+ \d{4} \w+|\d{4}-\d\d-\d\d \d\d:[\d:.+]+|[\da-f-]{36}/g, '')
    .replace(/[ -]+/g, '');
  const steps = steady
    .split(/^step/m)
    .slice(1)
    .filter((text) => !text.includes('<waiting'));
  return steps
    .map(
      (text) =>
        text.split(':')[0] +
        text
          .slice(text.search(/;\n|completed>/))
          .replace(/^(;|completed>)/, '')
          .trim()
          .split('\n')
          .sort()
          .join(),
    )
    .sort();
}

function inOrder(spec, sessions) {
  const [, names] = /^permutation (.*)$/m.exec(spec);
  const isShown = (name) => spec.includes(`step ${name} { TABLE `);
  const own = (session) => names.split(' ').filter((name) => name.startsWith(session) && !isShown(name));
  return spec.replace(
    /^permutation .*$/m,
    `permutation ${[...sessions.flatMap(own), ...names.split(' ').filter(isShown)].join(' ')}`,
  );
}

test.each(cases)('$id replays every time, with a core kept busy', async ({ base, head, title }) => {
  const report = await review(memorySource(base, head, title), { borrowEngine: async () => engine });
  const { kind, spec } = report.findings.find(({ race }) => race).race;
  const scripts = Object.entries(spec.includes("base's schema") ? base : { ...base, ...head }).filter(([path]) =>
    path.includes('migrations/'),
  );
  const busy = spawn(process.execPath, ['-e', 'for (;;);']);
  await withDatabase(async (url) => {
    for (const [, sql] of scripts) await withClient(url, (client) => client.query(sql));
    const outputs = [];
    // The server's default wait is kept for one run, since it takes a second.
    for (let i = 0; i < REPLAYS; i++) outputs.push(await replay(url, spec, i === 0 ? '1s' : '30ms'));
    if (kind === 'deadlock')
      return expect(outputs.filter((output) => output.includes('deadlock detected'))).toHaveLength(REPLAYS);
    expect(outputs.map(resultsOf)).toEqual(outputs.map(() => resultsOf(outputs[0])));
    for (const order of [
      ['s1', 's2'],
      ['s2', 's1'],
    ])
      expect(resultsOf(await replay(url, inOrder(spec, order), '1s'))).not.toEqual(resultsOf(outputs[0]));
  }).finally(() => busy.kill());
});
