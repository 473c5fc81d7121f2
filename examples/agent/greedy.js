// Plays each sample query against `querydoc serve`, always taking the action that gains most.
// usage: node examples/agent/greedy.js [URL]
import { EnvironmentClient } from 'querydoc/environment';

const SUBMIT = 9;
const url = process.argv[2] ?? 'http://127.0.0.1:8000';
const client = new EnvironmentClient(url);

/** A step can't be taken back, so each action is first tried in a scratch episode. */
async function bestAction({ current_query: query, legal_actions: actions }) {
  let best = { action: { action_id: SUBMIT }, reward: 0 };
  for (const action of actions.filter(({ action_id: id, safe }) => safe && id !== SUBMIT)) {
    await client.reset({ query, episode_id: 'scratch' });
    const { reward } = await client.step('scratch', action);
    if (reward > best.reward) best = { action, reward };
  }
  return best.action;
}

const { queries } = await (await fetch(new URL('/slow-queries', url))).json();
for (const { name, query } of queries) {
  let { observation, done } = await client.reset({ query });
  while (!done) ({ observation, done } = await client.step(observation.episode_id, await bestAction(observation)));
  const { improvement_pct: improvement, rewrites_applied: rewrites } = await client.state(observation.episode_id);
  console.log(
    `${name ?? query.slice(0, 40)}: ${improvement.toFixed(0)}% less time (${rewrites.join(', ') || 'no rewrite'})`,
  );
}
