import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { appSettingsSchema, readSettings, workerSettingsSchema } from '../../src/schemas/service-settings.js';

const read = (name: string) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');
const { services, networks } = parse(read('docker-compose.yml'), { merge: true });

test('the clone server has no route out, and none to the queue or the app', () => {
  const { clones, redis, app } = services;
  expect([clones.ports, redis.ports]).toEqual([undefined, undefined]);
  expect(clones.networks.map((name) => networks[name]?.internal)).toEqual([true]);
  expect([...redis.networks, ...app.networks]).not.toContain(clones.networks[0]);
});

test('the required variables of .env.example are enough, and the app gets no key', () => {
  const resolve = (text: unknown) =>
    String(text).replace(/\$\{(\w+):([?-])[^}]*}/g, (_, name, mode) => {
      if (mode === '?') expect(read('.env.example')).toContain(`\n${name}=`);
      return mode === '?' ? '123' : '';
    });
  const envOf = ({ environment }) =>
    Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, resolve(value)]));

  expect(Object.keys(envOf(services.app))).not.toContain('PRIVATE_KEY');
  expect(readSettings(appSettingsSchema, envOf(services.app)).PORT).toBe(3000);
  const { QUERYDOC_GRACE_SECONDS } = readSettings(workerSettingsSchema, envOf(services.worker));
  expect(parseInt(services.worker.stop_grace_period)).toBeGreaterThan(QUERYDOC_GRACE_SECONDS + 5);
});
