import { element } from './dom.js';

export const lineNumbers = (text) =>
  text
    .split('\n')
    .map((_, i) => i + 1)
    .join('\n');

export function copyButton(text, label = 'Copy') {
  async function click({ currentTarget: button }) {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'The browser refused to copy';
    }
    setTimeout(() => (button.textContent = label), 2000);
  }
  return element('button', { type: 'button', class: 'copy', click }, label);
}

export function codeBlock(text) {
  const shown = text.trimEnd();
  return element(
    'div',
    { class: 'code' },
    element('pre', { class: 'line-numbers', 'aria-hidden': true }, lineNumbers(shown)),
    element('pre', { tabindex: 0 }, shown),
    copyButton(text),
  );
}

/** A unified diff, with each line's number in the old text and in the new. */
export function diffBlock(patch) {
  const hunks = patch.split(/^@@ /m).slice(1);
  const rows = hunks.map((hunk, at) => {
    const [heading, ...lines] = hunk.split('\n');
    let [, before, after] = /-(\d+)\S* \+(\d+)/.exec(heading).map(Number);
    const row = (line) => {
      const numbers = [line[0] === '+' ? '' : before++, line[0] === '-' ? '' : after++];
      const label = numbers.map((number) => String(number).padStart(3)).join(' ');
      return element('span', { class: { '+': 'good', '-': 'bad' }[line[0]], 'data-numbers': label }, line);
    };
    return [at > 0 && element('span', {}, '⋯'), lines.filter((line) => line && line[0] !== '\\').map(row)];
  });
  return element('pre', { class: 'diff', tabindex: 0 }, rows);
}
