import { element } from './dom.js';

const total = (node) => node.actual?.ms ?? node.cost;
const own = (node) => total(node) - node.children.reduce((sum, child) => sum + total(child), 0);
const flatten = (node) => [node, ...node.children.flatMap(flatten)];
const whole = (number) => Math.round(number).toLocaleString('en-US');

function measures({ actual, estimatedRows, cost }) {
  if (!actual) return `about ${whole(estimatedRows)} rows, cost ${whole(cost)}`;
  return `${whole(actual.rows)} rows, ${actual.ms.toFixed(1)} ms${actual.loops > 1 ? `, ${whole(actual.loops)} loops` : ''}`;
}

/** A plan as nested lists, with the node that does most of the work marked. */
export function planTree(plan) {
  const costly = flatten(plan).reduce((most, node) => (own(node) > own(most) ? node : most));
  const item = (node) =>
    element(
      'li',
      { title: node.conditions.join('\n') || undefined },
      element('strong', {}, node.type),
      node.table && ` on ${node.table}`,
      node.relationship === 'SubPlan' && ' (subplan)',
      element('span', { class: 'quiet' }, ` ${measures(node)} `),
      node === costly && element('span', { class: 'tag warn' }, 'most work'),
      node.children.length > 0 && element('ul', {}, node.children.map(item)),
    );
  return element('ul', { class: 'plan' }, item(plan));
}
