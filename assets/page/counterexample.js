import { codeBlock } from './code.js';
import { counted, element, grid, paragraph } from './dom.js';

const MAX_ROWS = 20;
const ORIGINS = { user: 'On your data', generated: 'On generated data' };

function witnessParts({ condition, tables = [], params }, names) {
  const table = ({ name, columns, rows }) => {
    if (rows.length === 0) return paragraph(`\`${name}\` is empty.`);
    const shown = rows.length > MAX_ROWS ? `, of which the first ${MAX_ROWS} are shown` : '';
    return grid(`${name} has ${counted(rows.length, 'row')}${shown}`, columns, rows.slice(0, MAX_ROWS));
  };
  const values = params.map((value, i) => `${names[i] ?? `$${i + 1}`} = ${value ?? 'NULL'}`);
  return [
    paragraph('This data was made up to show the difference.', 'quiet'),
    condition && paragraph(condition),
    tables.map(table),
    values.length > 0 && element('p', {}, `Parameters: ${values.join(', ')}`),
  ];
}

function differenceParts(rows) {
  const { kind, columns = [], only_before: before, only_after: after, row_delta: delta } = rows;
  const listed = before.length + after.length;
  if (listed === 0) return [];
  const where = rows.witness ? 'On that data' : (ORIGINS[rows.origin] ?? 'On the data');
  const total = Math.max(delta ?? 0, listed);
  const lead =
    kind === 'order'
      ? `${where}, only the order differs. ${rows.detail ?? ''}`
      : `${where}, ${counted(total, 'row')} ${total === 1 ? 'differs' : 'differ'}.${total > listed ? ' The first of them are shown.' : ''}`;
  const side = (name, list) => {
    if (list.length === 0)
      return paragraph(`None ${total > listed ? 'of those ' : ''}comes from the ${name}.`, 'quiet');
    return grid(kind === 'order' ? `The ${name}'s order` : `Only from the ${name}`, columns, list);
  };
  return [paragraph(lead), element('div', { class: 'halves' }, side('original', before), side('rewrite', after))];
}

/** The data on which two queries differ, then what each returned. `names` are those of the parameters. */
export function counterexample(rows, names = []) {
  const { witness, error_before: errorBefore, error_after: errorAfter } = rows;
  return [
    witness && witnessParts(witness, names),
    differenceParts(rows),
    errorBefore && element('p', {}, `The original fails: ${errorBefore}`),
    errorAfter && element('p', {}, `The rewrite fails: ${errorAfter}`),
    witness?.sql && element('details', {}, element('summary', {}, 'This data as SQL'), codeBlock(witness.sql)),
  ];
}
