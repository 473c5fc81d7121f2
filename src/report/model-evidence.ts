import { counted } from '../schemas/counted.js';
import type { Finding } from '../schemas/finding.js';
import type { DownstreamEffect, KeyedDiff } from '../schemas/model.js';
import { nameList } from '../schemas/name-list.js';
import type { Block } from './evidence.js';

const MAX_COLUMNS = 10;
const MAX_MODELS = 12;
const EFFECTS: Record<DownstreamEffect, string> = {
  rows: 'rows change',
  columns: 'columns change',
  breaks: 'breaks',
  none: 'no change seen',
  unchecked: 'not checked',
};

const number = (count: number): string => count.toLocaleString('en-US');
const percent = (share: number): string => (share < 0.001 ? 'under 0.1%' : `${Number((share * 100).toFixed(1))}%`);

function diffBlocks({ key, rows_before, rows_after, added, removed, changed, columns }: KeyedDiff): Block[] {
  const counts = `${number(added)} added, ${number(removed)} removed${key ? ` and ${number(changed)} changed, by ${nameList(key)}` : ''}`;
  const text = `On the project's rows it goes from ${counted(rows_before, 'row')} to ${number(rows_after)}: ${counts}.`;
  const rows = columns
    .toSorted((a, b) => b.changed - a.changed)
    .slice(0, MAX_COLUMNS)
    .map(({ name, changed: count, share }) => [name, number(count), percent(share)]);
  return [
    { kind: 'text', text },
    ...(rows.length > 0 ? [{ kind: 'table' as const, headings: ['column', 'rows changed', 'share'], rows }] : []),
  ];
}

/** Mermaid reads nothing but plain letters and its own character codes as text. */
const label = (text: string): string => `["${text.replace(/[^\w .:]/gu, (char) => `#${char.codePointAt(0)};`)}"]`;

function graphBlock({ statement_id: id, downstream = [] }: Finding): Block {
  const shown = downstream.slice(0, MAX_MODELS);
  const names = [id.slice(id.lastIndexOf(':') + 1), ...shown.map(({ name }) => name)];
  const lines = shown.flatMap(({ name, reads, effect }, at) => [
    `m${at + 1}${label(`${name}: ${EFFECTS[effect]}`)}`,
    ...reads.flatMap((read) => (names.includes(read) ? `m${names.indexOf(read)} --> m${at + 1}` : [])),
  ]);
  const hidden = downstream.length - shown.length;
  const more = hidden > 0 ? [`m0 -.-> more${label(`${hidden} more`)}`] : [];
  return { kind: 'graph', mermaid: ['flowchart LR', `m0${label(names[0] ?? '')}`, ...lines, ...more].join('\n  ') };
}

/** What a change does to a dbt model's rows, and to the models below it. */
export function modelEvidence(finding: Finding): Block[] {
  return [
    ...(finding.diff ? diffBlocks(finding.diff) : []),
    ...(finding.downstream?.length ? [graphBlock(finding)] : []),
  ];
}
