import { card, element, paragraph, tag } from './dom.js';

const total = (node) => node.actual?.ms ?? node.cost;
const own = (node) => total(node) - node.children.reduce((sum, child) => sum + total(child), 0);
const flatten = (node) => [node, ...node.children.flatMap(flatten)];
const whole = (number) => Math.round(number).toLocaleString('en-US');

function measures({ actual, estimatedRows, cost }) {
  if (!actual) return `about ${whole(estimatedRows)} rows, cost ${whole(cost)}`;
  return `${whole(actual.rows)} rows, ${actual.ms.toFixed(1)} ms${actual.loops > 1 ? `, ${whole(actual.loops)} loops` : ''}`;
}

/** A plan as nested lists, with the node that does most of the work marked. */
function planTree(plan) {
  const costly = flatten(plan).reduce((most, node) => (own(node) > own(most) ? node : most));
  const item = (node) =>
    element(
      'li',
      { title: node.conditions.join('\n') || undefined },
      element('strong', {}, node.type),
      node.table && ` on ${node.table}`,
      node.relationship === 'SubPlan' && ' (subplan)',
      element('span', { class: 'quiet' }, ` ${measures(node)} `),
      node === costly && tag('warn', 'most work'),
      node.children.length > 0 && element('ul', {}, node.children.map(item)),
    );
  return element('ul', { class: 'plan' }, item(plan));
}

/** Why a plan's times may not be the verdict's. */
function timesNote({ plan_original: before, plan_rewrite: after, rewrite, param_values: values }) {
  if (!before.actual) return 'The original was not run for its plan, so these are estimates.';
  const sample = values?.length > 1 ? ' with one set of values' : '';
  const why = `A plan's times come from a single run${sample}, slowed by measuring each step, and leave out planning and sending the rows.`;
  if (!after?.actual) return why;
  const ratio = before.actual.ms / after.actual.ms;
  const agrees = ratio > 1 && ratio < rewrite.speedup * 2 && ratio > rewrite.speedup / 2;
  if (agrees) return why;
  return `These times don't match the ${rewrite.speedup.toFixed(1)}× above. ${why} The verdict rests on the repeated plain runs under Timing.`;
}

export function plansCard(run) {
  const half = (title, plan) => plan && element('div', {}, element('h4', {}, title), planTree(plan));
  return card(
    'Plans',
    paragraph(timesNote(run), 'quiet'),
    element('div', { class: 'halves' }, half('Original', run.plan_original), half('Rewrite', run.plan_rewrite)),
  );
}
