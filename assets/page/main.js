import { call, readText, streamRun } from './api.js';
import { ask } from './ask.js';
import { counted, element, part, prose } from './dom.js';
import { listRuns, listSlowQueries, listTables } from './lists.js';
import { forgetDraft, readForm, restoreForm, saveDraft } from './query-form.js';
import { report } from './report.js';

const DATA = {
  sample: 'the sample shop',
  source: 'your database, read-only',
  user: 'your data',
  generated: 'generated data',
};
const welcome = part('welcome');

/** Goes up whenever the report is cleared, so that a late reply can't fill it with another run. */
let view = 0;
let running = null;

function bringIntoView() {
  const { top } = part('output').getBoundingClientRect();
  if (top < 0 || top > innerHeight / 3) part('output').scrollIntoView();
}

function showError({ message }) {
  part('error').hidden = false;
  part('error').replaceChildren(...prose(message));
  bringIntoView();
}

function clearReport() {
  part('error').hidden = true;
  part('report').replaceChildren();
  return ++view;
}

async function showRun(run, shownIn, focusOn = 'verdict') {
  const path = `/runs/${run.id}`;
  const patch = run.rewrite && run.rewritten !== null && (await readText(`${path}/patch`));
  if (shownIn !== view) return;
  const decide = (decision) =>
    call(`${path}/decision`, { decision })
      .then((decided) => Promise.all([showRun(decided, shownIn, decision), listRuns()]))
      .catch(showError);
  part('error').hidden = true;
  part('report').replaceChildren(...report(run, patch, decide));
  part(focusOn).focus({ preventScroll: true });
}

/** The address names the run that is shown, so that links, Back and a reload all take this one path. */
async function followAddress() {
  const shownIn = clearReport();
  const id = location.hash.slice(1);
  restoreForm();
  listRuns().catch(showError);
  if (!id) return part('report').append(welcome);
  const run = await call(`/runs/${encodeURIComponent(id)}`);
  if (shownIn !== view) return;
  restoreForm(
    run.input ?? { sql: run.sql, candidate_sql: run.attempts.find((one) => one.source === 'candidate')?.sql },
  );
  await showRun(run, shownIn);
  bringIntoView();
}

function setRunning(controller) {
  running = controller;
  part('progress').replaceChildren();
  part('running').hidden = !controller;
  part('run').disabled = Boolean(controller);
}

async function run() {
  const input = readForm();
  if (!input.sql.trim()) throw new Error('Type a query first, or pick a slow one.');
  const note = ({ message }) => part('progress').append(element('li', {}, prose(message)));
  const startedIn = clearReport();
  setRunning(new AbortController());
  note({ message: 'Waiting for the database' });
  bringIntoView();
  try {
    const { id } = await streamRun(input, note, running.signal);
    // Someone who has opened another run meanwhile stays there.
    if (startedIn !== view) return await listRuns();
    goToRun(id);
  } catch (error) {
    if (error.name !== 'AbortError') throw error;
    if (startedIn === view) part('report').append(element('p', { class: 'card' }, 'The run was cancelled.'));
  } finally {
    setRunning(null);
  }
}

/** The draft moves along, with a closed candidate and whatever was typed while the run went on. */
function goToRun(id) {
  forgetDraft();
  location.hash = id;
  saveDraft();
}

async function describeDatabase() {
  const { engine, data, tables } = await call('/health');
  part('database').textContent = `${engine} · ${DATA[data]} · ${counted(tables.length, 'table')}`;
}

function onSubmit(id, act) {
  part(id).addEventListener('submit', (event) => {
    event.preventDefault();
    act().catch(showError);
  });
}

onSubmit('form', async () => running ?? run());
onSubmit('ask-form', ask);
part('cancel').addEventListener('click', () => running?.abort());
addEventListener('hashchange', () => followAddress().catch(showError));
for (const load of [followAddress, describeDatabase, listSlowQueries, listTables]) load().catch(showError);
