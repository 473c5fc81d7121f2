import type { Finding, Problem } from '../../schemas/finding.js';
import { newFinding } from '../findings/new-finding.js';
import { problem } from '../../schemas/new-problem.js';
import { differenceProblem, unverifiableProblem } from '../checks/statements/difference-message.js';
import { sentence } from '../../schemas/wording.js';
import type { Comparison } from './compare-models.js';
import { marker, type Model } from './render-model.js';

/** What a change did to a model further down. */
export interface Effect {
  model: Model;
  effect: 'rows' | 'columns' | 'breaks' | 'none' | 'unchecked';
}

const WORDING = {
  rows: ['Rows also change downstream in', 'Its rows change.'],
  columns: ['Columns also change downstream in', 'Its columns change.'],
  breaks: ['Downstream, it breaks', 'It no longer builds.'],
  unchecked: ['Not checked downstream:', 'It could not be compared.'],
} as const;
const MAX_NAMED = 20;

export function shownSql({ sql, reads, text, unrendered }: Model): string {
  return unrendered ? text : reads.reduce((shown, name) => shown.replaceAll(marker(name), () => name), sql).trim();
}

export function modelFinding(model: Model, change: Finding['change']): Finding {
  const endLine = model.text.trimEnd().split('\n').length;
  const located = { id: `${model.file}:${model.name}`, file: model.file, line: 1, endLine, sql: shownSql(model) };
  return {
    ...newFinding(located, change),
    class: 'SELECT',
    tables: model.reads.toSorted(),
    lock_note: 'a dbt model, which only reads',
  };
}

function namingDownstream(found: Problem, effects: Effect[]): Problem {
  const kinds = Object.keys(WORDING) as (keyof typeof WORDING)[];
  const groups = kinds.map((kind) => ({
    kind,
    models: effects.filter(({ effect }) => effect === kind).map(({ model }) => model),
  }));
  const sentences = groups.flatMap(({ kind, models }) => {
    const names = models
      .slice(0, MAX_NAMED)
      .map(({ name }) => `\`${name}\``)
      .join(', ');
    return names
      ? `${WORDING[kind][0]} ${names}${models.length > MAX_NAMED ? ` and ${models.length - MAX_NAMED} more` : ''}.`
      : [];
  });
  if (effects.length > 0 && sentences.length === 0) sentences.push('No model downstream changes on these rows.');
  const related = groups.flatMap(({ kind, models }) =>
    models.map(({ file }) => ({ file, line: 1, note: WORDING[kind][1] })),
  );
  return {
    ...found,
    message: [found.message, ...sentences].join(' '),
    related: related.length > 0 ? related : undefined,
  };
}

export function differenceProblems({ columns, rows }: Comparison, effects: Effect[]): Problem[] {
  const [first, ...others] = [
    ...(rows.verdict === 'different' ? [differenceProblem(rows, false)] : []),
    ...(columns ? [problem('columns_differ', `This change returns different columns. ${sentence(columns)}`)] : []),
    ...(rows.verdict === 'unverifiable' ? [unverifiableProblem(rows)] : []),
  ];
  return first ? [namingDownstream(first, effects), ...others] : [];
}
