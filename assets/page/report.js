import { codeBlock, copyButton, diffBlock } from './code.js';
import { counterexample } from './counterexample.js';
import { card, element, paragraph, prose, tag } from './dom.js';
import { plansCard } from './plan-tree.js';
import { timingPlot } from './timing-plot.js';
import { attemptVerdict, runVerdict } from './verdict.js';

const GENERATED =
  'Timed on generated data, so this is a hint. Start the server with `--data` or `--source-url` to use your own.';

const sourceName = (source) => ({ candidate: 'your candidate', model: 'the model' })[source] ?? source;
const headline = (title) => element('h2', { id: 'verdict', tabindex: -1 }, title);
const evidence = ({ rows }, run) => rows?.verdict === 'different' && counterexample(rows, run.param_names);
const download = (run, name) =>
  element('a', { class: 'button', href: `/runs/${run.id}/${name}`, download: '' }, `Download ${name}`);

function refusalCard(attempt, run) {
  const { tone, title } = attemptVerdict(attempt.verdict);
  return element(
    'section',
    { class: `card ${tone}` },
    headline(title),
    paragraph(attempt.reason),
    evidence(attempt, run),
  );
}

function decisionButtons(run, decide) {
  const choice = (decision, label) =>
    element(
      'button',
      { id: decision, 'aria-pressed': run.decision?.decision === decision, click: () => decide(decision) },
      label,
    );
  return [choice('approve', 'Approve'), choice('reject', 'Reject')];
}

/** After a refused candidate, this is second, and says that it is about another rewrite. */
function verdictCard(run, { patch, decide, timing, refused }) {
  const { tone, title } = runVerdict(run.verdict, run.rewrite?.speedup);
  const other = run.rewrite ? `Another rewrite, from ${sourceName(run.rewrite.source)}, is ${title}` : title;
  return element(
    'section',
    { class: refused ? 'card' : `card ${tone}` },
    refused ? element('h3', {}, other) : headline(title),
    [run.reason, ...run.notes].map((text) => paragraph(text)),
    timing?.origin === 'generated' && element('p', {}, tag('warn', 'generated data'), ' ', prose(GENERATED)),
    element(
      'p',
      { class: 'actions' },
      run.rewrite && [decisionButtons(run, decide), copyButton(run.rewritten ?? run.rewrite.sql, 'Copy rewrite')],
      patch && download(run, 'patch'),
      download(run, 'dossier'),
      download(run, 'trace'),
    ),
  );
}

function changeCard({ rewrite, sql, input }, patch) {
  if (!rewrite) return card('The query', codeBlock(input?.sql ?? sql));
  if (patch) return card('The change', diffBlock(patch));
  return card(
    'The rewrite',
    paragraph("There is no patch, as the query's placeholders can't express it."),
    codeBlock(rewrite.sql),
  );
}

function attemptsCard(run, refused) {
  const item = (attempt) => {
    const { source, sql, verdict, reason } = attempt;
    const { tone, brief } = attemptVerdict(verdict);
    const shown = attempt !== refused && evidence(attempt, run);
    return element(
      'details',
      { open: shown ? '' : undefined },
      element('summary', { title: verdict }, tag(tone, brief), ` From ${sourceName(source)}: `, prose(reason)),
      codeBlock((source === 'candidate' && run.input?.candidate_sql) || sql),
      shown,
    );
  };
  const names = (run.param_names ?? []).flatMap((name, i) => (name ? `\`$${i + 1}\` is \`${name}\`` : []));
  return card('Attempts', run.attempts.map(item), names.length > 0 && paragraph(`${names.join(', ')}.`, 'quiet'));
}

function diagnosisCard({ patterns, plan_notes: notes, facts, model }) {
  const lines = [
    ...notes,
    ...patterns.map(({ description }) => `To try: ${description}.`),
    ...facts
      .filter(({ basis }) => basis === 'rows')
      .map(({ claim, constraint_sql: sql }) => `${claim} in today's rows only. \`${sql}\` would guarantee it.`),
    ...(model ? [`The model's view, which was not checked: ${model}`] : []),
  ];
  const items = lines.map((text) => element('li', {}, prose(text)));
  return items.length > 0 && card('Diagnosis', element('ul', {}, items));
}

function indexCard({ sql, speedup, timing }) {
  const title = `An index made it ${speedup.toFixed(1)}× faster`;
  return card(title, timing.origin === 'generated' && paragraph(GENERATED, 'quiet'), codeBlock(sql));
}

/** The verdict on what was asked first, then the evidence for it. */
export function report(run, patch, decide) {
  const candidate = run.attempts.find(({ source }) => source === 'candidate');
  // When the query itself can't be judged, that is the news.
  const wasJudged = ['ACCEPTED', 'NO_SAFE_REWRITE'].includes(run.verdict);
  const refused = wasJudged && candidate?.verdict !== 'ACCEPT' ? candidate : undefined;
  const timed = run.rewrite ?? (candidate?.timing ? candidate : run.attempts.findLast(({ timing }) => timing));
  const timing = timed?.timing;
  return [
    refused && refusalCard(refused, run),
    verdictCard(run, { patch, decide, timing, refused }),
    changeCard(run, patch),
    run.attempts.length > 0 && attemptsCard(run, refused),
    timing?.samples?.length > 0 &&
      card(
        `Timing of the rewrite from ${sourceName(timed.source)}, in ${timing.pairs} alternating pairs`,
        timingPlot(timing),
      ),
    run.plan_original && plansCard(run),
    run.index_advice && indexCard(run.index_advice),
    diagnosisCard(run.diagnosis),
  ].filter(Boolean);
}
