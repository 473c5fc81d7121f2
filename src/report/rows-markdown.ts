import type { Rows } from '../schemas/rows.js';
import { rowsEvidence, type Block } from './evidence.js';
import { codeBlock, prose, table } from './markdown-text.js';
import { maskRows } from './mask.js';

export function renderBlocks(blocks: Block[]): string {
  return blocks
    .map((block) => {
      if (block.kind === 'table') return table(block.headings, block.rows);
      if (block.kind === 'graph') return codeBlock(block.mermaid, 'mermaid');
      return block.kind === 'sql' ? codeBlock(block.sql, 'sql') : prose(block.text);
    })
    .join('\n\n');
}

export function renderRows(rows: Rows, options: { maskUserRows: boolean }): string {
  return renderBlocks(rowsEvidence(options.maskUserRows ? maskRows(rows) : rows));
}
