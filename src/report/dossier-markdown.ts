import { renderDossier } from '../optimize/records/dossier.js';
import type { Optimization } from '../schemas/optimization.js';
import { codeBlock, prose, table } from './markdown-text.js';
import { renderRows } from './rows-markdown.js';

export function dossierOf(result: Optimization, maskUserRows: boolean): string {
  return renderDossier(result, { prose, codeBlock, table, rows: (rows) => renderRows(rows, { maskUserRows }) });
}
