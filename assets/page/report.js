import { counterexample } from './counterexample.js';
import { card, codeBlock, element, prose } from './dom.js';
import { planTree } from './plan-tree.js';
import { timingPlot } from './timing-plot.js';

const VERDICTS = {
  ACCEPTED: { tone: 'good' },
  NO_SAFE_REWRITE: { tone: 'warn', title: 'No safe rewrite was found' },
  NOT_VERIFIABLE: { tone: 'warn', title: 'This query could not be verified' },
  NOT_READ_ONLY: { tone: 'bad', title: 'Only a SELECT is rewritten' },
};
const ATTEMPT_TONES = { ACCEPT: 'good', NO_GAIN: 'warn', UNDER_GATE: 'warn' };

export function verdictOf({ verdict, speedup }) {
  return { title: `${speedup?.toFixed(1)}× faster, with no difference found`, ...VERDICTS[verdict] };
}

function verdictCard(run, decide) {
  const { tone, title } = verdictOf({ verdict: run.verdict, speedup: run.rewrite?.speedup });
  const download = (name, label) =>
    element('a', { class: 'button', href: `/runs/${run.id}/${name}`, download: '' }, label);
  const choice = (decision, label) =>
    element(
      'button',
      { id: decision, 'aria-pressed': run.decision?.decision === decision, click: () => decide(decision) },
      label,
    );
  return element(
    'section',
    { class: `card ${tone}` },
    element('h2', { id: 'verdict', tabindex: -1 }, title),
    [run.reason, ...run.notes].map((text) => element('p', {}, prose(text))),
    element(
      'p',
      { class: 'actions' },
      run.rewrite && [choice('approve', 'Approve'), choice('reject', 'Reject'), download('patch', 'Download patch')],
      download('dossier', 'Download dossier'),
    ),
  );
}

function diffCard(patch) {
  const lines = patch
    .slice(patch.indexOf('\n@@') + 1)
    .trimEnd()
    .split('\n');
  const line = (text) =>
    element('span', { class: { '+': 'good', '-': 'bad' }[text[0]] }, text.startsWith('@@') ? '⋯' : text);
  return card(
    'The change',
    element(
      'pre',
      { class: 'diff', tabindex: 0 },
      lines
        .slice(1)
        .filter((text) => text[0] !== '\\')
        .map(line),
    ),
  );
}

function attemptItem({ source, sql, verdict, reason, rows }) {
  const isRefuted = rows?.verdict === 'different';
  return element(
    'details',
    { open: isRefuted ? '' : undefined },
    element(
      'summary',
      {},
      element('span', { class: `tag ${ATTEMPT_TONES[verdict] ?? 'bad'}` }, verdict),
      ` ${source}: `,
      prose(reason),
    ),
    codeBlock(sql),
    isRefuted && counterexample(rows),
  );
}

function diagnosisCard({ patterns, plan_notes: notes, facts }) {
  const unguaranteed = facts.filter(({ basis }) => basis === 'rows');
  const lines = [
    ...notes,
    ...patterns.map(({ description }) => description),
    ...unguaranteed.map(
      ({ claim, constraint_sql: sql }) => `${claim} in today's rows only. \`${sql}\` would guarantee it.`,
    ),
  ];
  return (
    lines.length > 0 &&
    card(
      'Diagnosis',
      element(
        'ul',
        {},
        lines.map((text) => element('li', {}, prose(text))),
      ),
    )
  );
}

/** The verdict first, then the evidence for it. */
export function report(run, patch, decide) {
  const timing = run.rewrite?.timing ?? run.attempts.findLast((attempt) => attempt.timing)?.timing;
  const plan = (title, tree) => tree && element('div', {}, element('h4', {}, title), planTree(tree));
  const index = run.index_advice;
  return [
    verdictCard(run, decide),
    patch && diffCard(patch),
    run.attempts.length > 0 && card('Attempts', run.attempts.map(attemptItem)),
    timing?.samples?.length > 0 && card(`Timing, in ${timing.pairs} alternating pairs`, timingPlot(timing)),
    run.plan_original &&
      card(
        'Plans',
        element('div', { class: 'halves' }, plan('Original', run.plan_original), plan('Rewrite', run.plan_rewrite)),
      ),
    index && card(`An index made it ${index.speedup.toFixed(1)}× faster`, codeBlock(index.sql)),
    diagnosisCard(run.diagnosis),
  ].filter(Boolean);
}
