import type { Finding, Problem } from '../../schemas/finding.js';
import { RESULT_CODES } from '../../schemas/problem-codes.js';
import type { Report, Skipped } from '../../schemas/report.js';
import type { Catalog } from '../../sql/catalog.js';
import { planFamily } from '../../verify/statement/plan.js';
import { type Judged, type Result, merged } from '../comparison/check.js';
import { type Comparison, isPlanned, textOf } from '../comparison/comparison.js';
import type { Found } from '../comparison/database.js';
import { newFinding } from './new-finding.js';
import { notCompared } from './not-compared.js';

export interface Findings {
  findings: Finding[];
  skipped: Skipped[];
  notes: string[];
}

/** What was observed, before the policy weighs it. */
export type Evidence = Findings & { engine: NonNullable<Report['engine']> | null };

/** All that is known of one place. The first comparison there says what the statement is. */
interface Entry {
  comparison: Comparison;
  results: Result[];
}

function byPlace(comparisons: Comparison[], judged: Judged[]): Entry[] {
  const entries = new Map<string, Entry>();
  const entryOf = (comparison: Comparison): Entry => {
    const key = JSON.stringify([comparison.place.id, comparison.place.line, comparison.change === 'removed']);
    if (!entries.has(key)) entries.set(key, { comparison, results: [] });
    return entries.get(key) as Entry;
  };
  comparisons.forEach(entryOf);
  for (const { comparison, result } of judged) entryOf(comparison).results.push(result);
  return [...entries.values()];
}

/** What trying the two sides showed. */
function attemptFacts({ change, before, after }: Comparison): Partial<Finding> {
  return {
    executed: after?.attempt.kind === 'planned' || after?.attempt.kind === 'ran',
    ...(before && change === 'modified' && { sql_before: textOf(before).sql }),
    ...(isPlanned(after) && { sql: after.attempt.sql, plan_family_original: planFamily(after.attempt.plan) }),
  };
}

function withConsequence({ problems, consequence }: Pick<Required<Result>, 'problems' | 'consequence'>): Problem[] {
  const first = problems.find(({ code }) => RESULT_CODES.includes(code));
  if (!first || !consequence) return problems;
  return problems.with(problems.indexOf(first), {
    ...first,
    ...consequence,
    message: `${first.message} ${consequence.message}`,
  });
}

/** The one maker of findings: what each statement's text shows, then its source's facts, then the checks' results. */
export function assemble(
  { comparisons, skipped = [], notes = [] }: Found,
  judged: Judged[],
  catalog?: Catalog,
): Findings {
  const all: Findings = { findings: [], skipped: [...skipped], notes: [...notes] };
  const uses = new Map<string, number>();
  const places = byPlace(comparisons, judged).map(({ comparison, results }): [Comparison, Required<Result>] => [
    comparison,
    merged(results),
  ]);
  for (const [comparison, { evidence, ...rest }] of places) {
    const { place, change, after, facts } = comparison;
    const problems = withConsequence(rest);
    // A script may hold the same statement twice.
    const use = (uses.get(place.id) ?? 0) + 1;
    uses.set(place.id, use);
    const id = use > 1 ? `${place.id}-${use}` : place.id;
    const described = newFinding({ ...place, id }, change, after?.testbed.catalog ?? catalog);
    all.findings.push({ ...described, ...attemptFacts(comparison), ...facts, ...evidence, problems });
    all.skipped.push(...rest.skipped.map((item) => ({ file: place.file, line: place.line, ...item })));
    all.notes.push(...rest.notes);
  }
  const isNamed = ({ file, line }: Skipped): boolean => skipped.some((one) => one.file === file && one.line === line);
  all.skipped.push(...notCompared(places).filter((item) => !isNamed(item)));
  return all;
}
