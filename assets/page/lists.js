import { call } from './api.js';
import { counted, element, part, prose, tag } from './dom.js';
import { startFrom } from './query-form.js';
import { briefVerdict } from './verdict.js';

const DECISIONS = { approve: ['good', 'approved'], reject: ['bad', 'rejected'] };

function offer(id, choices, whenEmpty) {
  const items = choices.map((choice) => element('li', {}, choice));
  part(id).replaceChildren(...(items.length ? items : [element('li', { class: 'quiet' }, prose(whenEmpty))]));
}

export async function listRuns() {
  const link = (run) => {
    const [href, time] = [`#${run.id}`, new Date(run.created_at).toLocaleString()];
    return element(
      'a',
      { class: 'button', href, title: `${time}\n${run.sql}`, 'aria-current': href === location.hash },
      briefVerdict(run),
      run.decision && tag(...DECISIONS[run.decision.decision]),
      ` ${run.sql}`,
    );
  };
  offer('runs', (await call('/runs')).runs.map(link), 'None yet.');
}

export async function listSlowQueries() {
  const { queries, reason } = await call('/slow-queries');
  const button = ({ name, query, mean_ms: ms }) =>
    element('button', { title: query, click: () => startFrom(query) }, name ?? `${ms.toFixed(1)} ms  ${query}`);
  offer('slow', queries.map(button), reason ?? 'None.');
}

function columnItem({ name, type, not_null: notNull, is_primary: isPrimary, references }) {
  const facts = [type, isPrimary ? 'primary key' : notNull && 'not null', references && `→ ${references}`];
  return element(
    'li',
    {},
    element('code', {}, name),
    element('span', { class: 'quiet' }, ` ${facts.filter(Boolean).join(', ')}`),
  );
}

function indexItem({ keys, unique, predicate }) {
  const words = `${unique ? 'unique ' : ''}index on (${keys.join(', ')})${predicate ? ` where ${predicate}` : ''}`;
  return element('li', { class: 'quiet' }, words);
}

export async function listTables() {
  const { tables } = await call('/tables');
  const item = ({ name, kind, columns, indexes }) => {
    const about = `${kind === 'table' ? '' : `${kind}, `}${counted(columns.length, 'column')}`;
    return element(
      'details',
      {},
      element('summary', {}, name, element('span', { class: 'quiet' }, ` ${about}`)),
      element('ul', {}, columns.map(columnItem), indexes.map(indexItem)),
    );
  };
  part('tables').replaceChildren(...(tables.length ? tables.map(item) : ['None.']));
}
