import { groupBy } from '../../../schemas/group-by.js';
import { SqlError } from '../../../clone-provisioning/engine.js';
import { nameList } from '../../../schemas/name-list.js';
import { SEVERITIES } from '../../../schemas/problem-codes.js';
import { compareAccess, type AccessComparison } from '../../../verify/access/compare-access.js';
import { Ownership } from '../../../verify/access/ownership.js';
import { bothSchemas } from '../../../verify/access/projection.js';
import { revisionsOf } from '../../../verify/access/revision.js';
import { questionsFor, type Question } from '../../../verify/access/targets.js';
import { skip, type CheckContext, type Judged, type Result } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';
import { ChangeText } from './change-text.js';
import { severityOf } from './harm.js';
import { accessProblem, evidenceOf, type Weighed } from './messages.js';

type Unanswered = AccessComparison['unanswered'][number];

/** One problem for all that is gained on an object, and one for all that is lost. */
function resultOf(weighed: Weighed[], assumed: string[]): Result {
  const worstFirst = weighed.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  // One cause, such as a helper or a recursive policy, may cost many objects the same.
  const groups = groupBy(worstFirst, ({ change, question, severity }) =>
    change.kind === 'loss' && change.error
      ? `${severity} ${change.error.message}`
      : `${change.kind} ${question.object.key}`,
  );
  const once = groupBy(worstFirst, ({ change, question }) =>
    [change.kind, question.role, question.action, question.object.key].join(),
  );
  return {
    evidence: { access: [...once.values()].map(([worst]) => evidenceOf(worst)) },
    problems: [...groups.values()].map((group) => accessProblem(group, assumed)),
  };
}

function unansweredResult(all: [Unanswered, ...Unanswered[]]): Result {
  const [{ cause }] = all;
  const subject = `Who can reach ${nameList([...new Set(all.map(({ question }) => question.object.key))])} was not fully compared`;
  if (cause === 'budget') return skip('budget', `${subject}; --budget gives it more time.`);
  return skip(
    'not_compared',
    `${subject}: ${cause instanceof SqlError ? cause.message : 'no rows were found that both schemas take'}.`,
  );
}

export async function judgeAccess(comparisons: Comparison[], context: CheckContext): Promise<Judged[]> {
  const { base, head, config, deadline } = context;
  const revisions = revisionsOf(base.catalog, head.catalog);
  if (!revisions) return [];
  const change = new ChangeText(comparisons, head.gaps);
  const ownership = new Ownership(
    bothSchemas(base.catalog, head.catalog),
    [revisions.base, revisions.head],
    config.protected_columns ?? [],
  );
  const questions = questionsFor(revisions);
  const placeOf = ({ question }: { question: Question }): Comparison => change.causeOf(question);
  const { differences = [], unanswered = [] } =
    questions.length > 0
      ? await compareAccess(questions, { base, head, revisions, ownership, deadline: deadline ?? 0 })
      : {};
  const weighed = differences.map((difference) => ({
    ...difference,
    severity: severityOf(difference, { revisions, ownership, change }),
  }));
  const inDoubt = weighed.filter((one) => one.severity !== 'note' && change.mayBeUnbuilt(one.question));
  const doubt = ({ question }: Weighed): Result =>
    skip(
      'schema_gap',
      `Who can reach \`${question.object.key}\` can't be told, as statements that may guard it did not run on the clone.`,
    );
  return [
    ...change.aboutAccess().map((comparison) => ({ comparison, result: { covered: true } })),
    ...[
      ...groupBy(
        weighed.filter((one) => !inDoubt.includes(one)),
        placeOf,
      ),
    ].map(([comparison, own]) => ({
      comparison,
      result: resultOf(own, revisions.assumed),
    })),
    ...[...groupBy(inDoubt, ({ question }) => question.object).values()].map(([one]) => ({
      comparison: placeOf(one),
      result: doubt(one),
    })),
    ...[...groupBy(unanswered, placeOf)].map(([comparison, own]) => ({ comparison, result: unansweredResult(own) })),
  ];
}
