import { call } from './api.js';
import { codeBlock } from './code.js';
import { counted, element, grid, paragraph, part } from './dom.js';
import { startFrom } from './query-form.js';

function answerParts({ verdict, reason, sql, columns, rows, truncated, origin }) {
  if (verdict !== 'ANSWERED') return [paragraph(reason, 'card warn')];
  const whose = origin === 'generated' ? ' of generated data, not yours' : '';
  return [
    codeBlock(sql),
    grid(`${truncated ? 'The first ' : ''}${counted(rows.length, 'row')}${whose}`, columns, rows),
    element('button', { type: 'button', click: () => startFrom(sql) }, 'Use as the query'),
  ];
}

export async function ask() {
  const question = part('question').value.trim();
  const show = (...parts) => part('answer').replaceChildren(...parts);
  if (!question) return show(paragraph('Type a question first.', 'card warn'));
  part('ask').disabled = true;
  show(paragraph('Asking the model…', 'quiet'));
  try {
    show(...answerParts(await call('/ask', { question })));
  } catch (error) {
    show(paragraph(error.message, 'card bad'));
  } finally {
    part('ask').disabled = false;
  }
}
