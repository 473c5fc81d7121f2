import { lineNumbers } from './code.js';
import { part } from './dom.js';

const [query, candidate, candidateBox] = ['sql', 'candidate', 'own-rewrite'].map(part);

// Each address has its own draft, so that opening a run loses nothing typed on the page before it.
const draftKey = () => `draft${location.hash}`;

function numberLines(box) {
  box.previousElementSibling.textContent = lineNumbers(box.value);
  box.previousElementSibling.scrollTop = box.scrollTop;
}

export function saveDraft() {
  const draft = { sql: query.value, candidate_sql: candidate.value, isOpen: candidateBox.open };
  sessionStorage.setItem(draftKey(), JSON.stringify(draft));
}

function fill({ sql = '', candidate_sql: given, isOpen = Boolean(given) }) {
  query.value = sql;
  candidate.value = given ?? '';
  candidateBox.open = isOpen;
  [query, candidate].forEach(numberLines);
}

/** Shows what was last typed at this address, or else `input`. */
export function restoreForm(input = {}) {
  fill(JSON.parse(sessionStorage.getItem(draftKey())) ?? input);
}

export function forgetDraft() {
  sessionStorage.removeItem(draftKey());
}

export function startFrom(sql) {
  fill({ sql });
  saveDraft();
  query.focus();
}

/** What is in view: a candidate whose box is closed is left out. */
export function readForm() {
  const hasCandidate = candidateBox.open && candidate.value.trim() !== '';
  return { sql: query.value, candidate_sql: hasCandidate ? candidate.value : undefined };
}

for (const box of [query, candidate]) {
  box.addEventListener('scroll', () => numberLines(box));
  box.addEventListener('input', () => {
    numberLines(box);
    saveDraft();
  });
}
// `toggle` would also fire when a run fills the form. The box opens only after the click.
candidateBox.querySelector('summary').addEventListener('click', () => setTimeout(saveDraft));
part('form').addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
  if (key === 'Enter' && (ctrlKey || metaKey)) part('form').requestSubmit();
});
