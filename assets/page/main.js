import { call, streamRun } from './api.js';
import { element, prose } from './dom.js';
import { report, verdictOf } from './report.js';

const DATA = {
  sample: 'the sample shop',
  source: 'your database, read-only',
  user: 'your data',
  generated: 'generated data',
};
const part = (id) => document.getElementById(id);

function showError(error) {
  part('error').hidden = !error;
  part('error').textContent = error?.message ?? '';
}

function offer(id, choices, whenEmpty) {
  const items = choices.map(({ label, choose }) => element('li', {}, element('button', { click: choose }, label)));
  part(id).replaceChildren(...(items.length ? items : [element('li', { class: 'quiet' }, whenEmpty)]));
}

async function showRun(run, focusOn = 'verdict') {
  const patch = run.rewrite && (await (await fetch(`/runs/${run.id}/patch`)).text());
  const decide = (decision) =>
    call(`/runs/${run.id}/decision`, { decision })
      .then((next) => showRun(next, decision))
      .catch(showError);
  part('report').replaceChildren(...report(run, patch, decide));
  history.replaceState(null, '', `#${run.id}`);
  part(focusOn).focus();
  await listRuns();
}

async function openRun(id) {
  showError(null);
  const run = await call(`/runs/${encodeURIComponent(id)}`);
  part('sql').value = run.sql;
  await showRun(run);
}

async function listRuns() {
  const choices = (await call('/runs')).runs.map((run) => ({
    label: [
      element(
        'span',
        { class: `tag ${verdictOf(run).tone}` },
        run.speedup ? `${run.speedup.toFixed(1)}×` : 'no rewrite',
      ),
      ` ${run.sql}`,
    ],
    choose: () => openRun(run.id).catch(showError),
  }));
  offer('runs', choices, 'None yet.');
}

async function listSlowQueries() {
  const { queries, reason } = await call('/slow-queries');
  const choices = queries.map(({ name, query, mean_ms: ms }) => ({
    label: name ?? `${ms.toFixed(1)} ms  ${query}`,
    choose() {
      part('sql').value = query;
      part('candidate').value = '';
      part('sql').focus();
    },
  }));
  offer('slow', choices, reason ?? 'None.');
}

async function run() {
  const note = ({ message }) => part('progress').append(element('li', {}, prose(message)));
  showError(null);
  part('report').replaceChildren();
  part('progress').replaceChildren();
  part('progress').hidden = false;
  part('run').disabled = true;
  note({ message: 'Waiting for the database' });
  try {
    const finished = await streamRun({ sql: part('sql').value, candidate_sql: part('candidate').value }, note);
    part('progress').hidden = true;
    await showRun(finished);
  } finally {
    part('progress').hidden = true;
    part('run').disabled = false;
  }
}

async function start() {
  const { engine, data, tables } = await call('/health');
  part('database').textContent =
    `${engine} · ${DATA[data]} · ${tables.length > 8 ? `${tables.length} tables` : tables.join(', ')}`;
  await Promise.all([listSlowQueries(), location.hash ? openRun(location.hash.slice(1)) : listRuns()]);
}

part('form').addEventListener('submit', (event) => {
  event.preventDefault();
  if (!part('run').disabled) run().catch(showError);
});
part('form').addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
  if (key === 'Enter' && (ctrlKey || metaKey)) part('form').requestSubmit();
});
start().catch(showError);
