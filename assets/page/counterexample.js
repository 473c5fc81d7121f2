import { codeBlock, element, prose } from './dom.js';

const MAX_ROWS = 20;

function grid(caption, headings, rows) {
  const cell = (value) => element('td', {}, value === null ? element('em', { class: 'quiet' }, 'NULL') : value);
  const head = element(
    'tr',
    {},
    headings.map((name) => element('th', { scope: 'col' }, name)),
  );
  const body = rows.slice(0, MAX_ROWS).map((row) => element('tr', {}, row.map(cell)));
  const title = rows.length > MAX_ROWS ? `${caption} (first ${MAX_ROWS} of ${rows.length})` : caption;
  return element(
    'div',
    { class: 'scroll', tabindex: 0 },
    element('table', {}, element('caption', {}, title), head, body),
  );
}

/** The data on which two queries differ, then the rows that only one of them returned. */
export function counterexample({ witness, columns = [], only_before, only_after, error_before, error_after }) {
  const tables = (witness?.tables ?? []).map(({ name, columns: headings, rows }) =>
    rows.length ? grid(name, headings, rows) : element('p', {}, prose(`\`${name}\` is empty.`)),
  );
  const differing = [
    ...only_before.map((row) => ['original', ...row]),
    ...only_after.map((row) => ['rewrite', ...row]),
  ];
  return [
    witness?.condition && element('p', {}, prose(witness.condition)),
    tables,
    witness?.params.length > 0 &&
      element('p', {}, `Parameters: ${witness.params.map((value) => value ?? 'NULL').join(', ')}`),
    differing.length > 0 && grid('Rows that differ', ['only from', ...columns], differing),
    error_before && element('p', {}, `The original fails: ${error_before}`),
    error_after && element('p', {}, `The rewrite fails: ${error_after}`),
    witness?.sql && element('details', {}, element('summary', {}, 'This data as SQL'), codeBlock(witness.sql)),
  ];
}
