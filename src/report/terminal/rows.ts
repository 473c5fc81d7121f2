import { rowsEvidence, type Block } from '../evidence.js';
import { describeTiming } from '../../schemas/wording.js';
import type { Cell, Rows, Timing } from '../../schemas/rows.js';
import { printable } from './printable.js';
import { colours } from './colours.js';

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}

export function formatProse(text: string): string {
  return printable(text).replace(/`([^`]+)`/g, (whole, name: string) =>
    colours.isColorSupported ? colours.cyan(name) : whole,
  );
}

export function formatTable(headings: string[], rows: Cell[][]): string {
  const texts = [headings, ...rows].map((row) => row.map((cell) => printable(cell ?? 'NULL').replace(/[\n\t]/g, ' ')));
  const widths = headings.map((_, i) => Math.max(...texts.map((row) => row[i]?.length ?? 0)));
  const [top = '', ...body] = texts.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  const isDifference = headings[0] === '';
  const tint = (line: string): string =>
    !isDifference ? line : line.startsWith('before') ? colours.red(line) : colours.green(line);
  return [colours.dim(top), ...body.map(tint)].join('\n');
}

export function formatBlocks(blocks: Block[]): string {
  return blocks
    .flatMap((block) => {
      if (block.kind === 'graph') return [];
      if (block.kind === 'text') return formatProse(block.text);
      return indent(block.kind === 'sql' ? printable(block.sql.trim()) : formatTable(block.headings, block.rows));
    })
    .join('\n');
}

/** The verdict of a comparison, in one sentence. */
export function rowsVerdict(rows: Rows): string {
  if (rows.verdict === 'same') return 'No difference found.';
  if (rows.verdict === 'unverifiable') return `Could not be told (${rows.reason}).`;
  return { rows: 'The rows differ.', order: 'The order differs.', error: 'One side fails.' }[rows.kind ?? 'rows'];
}

export function formatRows(rows: Rows): string {
  const tint = { same: colours.green, different: colours.red, unverifiable: colours.yellow }[rows.verdict];
  const condition = rows.witness?.condition ? formatProse(rows.witness.condition) : '';
  return [tint(colours.bold(rowsVerdict(rows))), condition, formatBlocks(rowsEvidence(rows))]
    .filter(Boolean)
    .join('\n');
}

export function formatTiming(timing: Timing): string {
  const tint = { faster: colours.green, slower: colours.yellow, no_change: colours.dim }[timing.verdict];
  return tint(`Timing: ${describeTiming(timing)}.`);
}
