import { once } from 'node:events';
import { expect, jest, test } from '@jest/globals';
import { WebSocket } from 'ws';
import { stepResultSchema } from '../../src/schemas/environment.js';
import { EnvironmentClient } from '../../src/server/environment/client.js';
import { Environment } from '../../src/server/environment/environment.js';
import { hintsFor, withHints } from '../../src/server/environment/hints.js';
import { Turns } from '../../src/server/requests/turns.js';
import { parseOne } from '../../src/sql/parse.js';
import { sampleServer } from '../support/workbench.js';

const served = sampleServer({ maxSteps: 3 });
const client = () => new EnvironmentClient(served.url);
const SUBMIT = { action_id: 9 };
const PLAIN = 'SELECT name FROM customers WHERE id = 1';

test('a rewrite earns its measured gain, and submit ends the episode', async () => {
  const { observation } = stepResultSchema.parse(await client().reset());
  const id = observation.episode_id;
  expect(observation.observation_vector).toHaveLength(16);
  expect(observation.legal_actions.filter(({ action_id }) => action_id <= 3)).toEqual([]);
  const step = await client().step(id, {
    action_id: observation.legal_actions.find(({ action_id }) => action_id !== 9).action_id,
    params: {},
  });
  expect([step.observation.outcome.kept, step.done]).toEqual([true, false]);
  expect(step.observation.current_query).not.toBe(observation.current_query);
  expect(await client().step(id, SUBMIT)).toMatchObject({ reward: 0, done: true });
  const state = await client().state(id);
  expect(state).toMatchObject({
    original_query: observation.current_query,
    step_count: 2,
    total_reward: step.reward,
    rewrites_applied: { length: 1 },
  });
  expect(state.improvement_pct).toBeCloseTo(100 * step.reward);
  await expect(client().step(id, SUBMIT)).rejects.toMatchObject({ code: 'EPISODE_DONE' });
});

test('a step that changes the rows is penalised and undone, until the steps run out', async () => {
  const query = 'SELECT c.id FROM customers c LEFT JOIN products p ON p.title = c.name WHERE c.id < 5';
  await client().reset({ query, episode_id: 'wrong' });
  const steps = [];
  for (let i = 0; i < 3; i++) steps.push(await client().step('wrong', { action_id: 6 }));
  expect(steps.map(({ reward, done, observation }) => [reward, done, observation.current_query])).toEqual([
    [-1, false, query],
    [-1, false, query],
    [-1, true, query],
  ]);
});

test('an illegal action says why and leaves the episode as it was', async () => {
  await client().reset({ query: PLAIN, episode_id: 'illegal' });
  const before = await client().state('illegal');
  await expect(client().step('illegal', { action_id: 1 })).rejects.toThrow('The legal ids are 9');
  await expect(client().step('illegal', { action_id: 9, params: { x: 1 } })).rejects.toMatchObject({
    code: 'ILLEGAL_ACTION',
  });
  expect(await client().state('illegal')).toEqual(before);
  await expect(client().reset({ query: 'DELETE FROM orders' })).rejects.toMatchObject({ code: 'NOT_READ_ONLY' });
  await expect(client().reset({ query: 'SELECT nope' })).rejects.toMatchObject({ code: 'SQL_ERROR' });
});

test('100 episodes play at once; the next waits for one to end or expire', async () => {
  const environment = new Environment({ ...served.workbench, environment: {} }, new Turns());
  const reset = (n) => environment.reset({ query: `SELECT ${n}`, episode_id: `e${n}` });
  await Promise.all(Array.from({ length: 100 }, (_, n) => reset(n)));
  expect(environment.state('e42').current_query).toBe('SELECT 42');
  await expect(reset(100)).rejects.toMatchObject({ code: 'CAPACITY_REACHED' });
  await environment.step('e0', SUBMIT);
  await reset(100);
  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 901_000);
  expect(() => environment.state('e42')).toThrow('expired');
  clock.mockRestore();
});

test("OpenEnv's WebSocket messages play an episode, and another origin is refused", async () => {
  const address = `${served.url.replace('http', 'ws')}/ws`;
  const socket = new WebSocket(address);
  await once(socket, 'open');
  const say = async (message) => {
    socket.send(JSON.stringify(message));
    return JSON.parse((await once(socket, 'message'))[0]);
  };
  expect(await say({ type: 'state' })).toMatchObject({ type: 'error', data: { code: 'SESSION_ERROR' } });
  expect(await say({ type: 'reset', data: { query: PLAIN } })).toMatchObject({
    type: 'observation',
    data: { done: false },
  });
  expect(await say({ type: 'step', data: { ...SUBMIT, metadata: {} } })).toMatchObject({
    type: 'observation',
    data: { done: true },
  });
  expect(await say({ type: 'state' })).toMatchObject({ type: 'state', data: { step_count: 1 } });
  socket.send('{"type":"close"}');
  await once(socket, 'close');
  const [error] = await once(new WebSocket(address, { origin: 'http://elsewhere.example' }), 'error');
  expect(error.message).toContain('403');
});

test('hints name the indexes and joins of the query', () => {
  const sql = 'SELECT 1 FROM orders o JOIN customers c ON c.id = o.customer_id';
  const hints = hintsFor(parseOne(sql), served.workbench.testbed.catalog);
  expect(hints.map(({ text }) => text)).toEqual([
    'IndexScan(c customers_pkey)',
    'Leading((c o))',
    'Leading((o c))',
    'HashJoin(c o)',
    'MergeJoin(c o)',
    'NestLoop(c o)',
  ]);
  expect(withHints(sql, hints.slice(0, 1))).toBe(`/*+ IndexScan(c customers_pkey) */\n${sql}`);
});
