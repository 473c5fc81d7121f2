import type { Plan } from '../../plan.js';

const TREE_LINE = /^([ :+-]*)(?:\* )?(.*?) \((\d+)\)(?:, Statistics.*)?$/;
const CONDITION = /^(?:Condition|Join condition|PushedFilters|PartitionFilters) ?: (?!None$|\[\]$)(.*)$/gm;

/** The tree at the top of `EXPLAIN FORMATTED`, with each operator's conditions from the numbered sections below it. */
export function readPlan(text: string): Plan {
  const [tree = '', ...sections] = text.trim().split(/\n\s*\n/);
  const blank = { table: null, index: null, relationship: null, cost: 0, estimatedRows: 0, actual: null };
  const root: Plan = { ...blank, type: 'Plan', conditions: [], children: [] };
  const open = [{ depth: -1, node: root }];
  for (const line of tree.split('\n')) {
    const [, indent, title = '', id] = TREE_LINE.exec(line) ?? [];
    if (indent === undefined) continue;
    const [operator = '', ...words] = title.trim().split(' ');
    const section = sections.find((one) => one.trimStart().startsWith(`(${id}) `)) ?? '';
    const node: Plan = {
      ...blank,
      type: operator === 'Scan' ? 'Seq Scan' : operator.replace(/(?<=[a-z])(?=[A-Z])/g, ' '),
      table: operator.endsWith('Scan') ? (words.at(-1)?.split('.').at(-1) ?? null) : null,
      conditions: [...section.matchAll(CONDITION)].map(([, condition = '']) => condition),
      children: [],
    };
    while ((open.at(-1)?.depth ?? -1) >= indent.length) open.pop();
    open.at(-1)?.node.children.push(node);
    open.push({ depth: indent.length, node });
  }
  return root.children[0] ?? root;
}
