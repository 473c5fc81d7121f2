import type { ProblemCode } from '../schemas/problem-codes.js';
import type { Report } from '../schemas/report.js';
import { problemFingerprint } from './fingerprint.js';
import { problemsByWeight } from './shown-problems.js';

const MEANINGS: Record<ProblemCode, string> = {
  query_fails: 'A statement does not parse, or fails on the new schema.',
  migration_fails: 'A migration fails on the schema, on your data, or on data that the schema allows.',
  write_unverified: 'A changed write could be neither explained nor run.',
  protected_filter_changed: 'A filter on a protected column was removed or widened.',
  routine_fails: 'A function, procedure or trigger fails on the new schema.',
  test_fails: 'A test of the dbt project held before and fails now.',
  rows_differ: 'The old and the new query return different rows.',
  columns_differ: 'The old and the new query return different columns.',
  effect_differs: 'The old and the new write have different effects.',
  unbounded_write: 'An UPDATE or DELETE reaches every row.',
  locking_changed: 'A lock is lost, weakened, reordered or much wider.',
  race: 'Two sessions can deadlock, or end as no serial order does.',
  blocking_migration: 'A migration works through a table while writes are blocked.',
  data_loss: 'A migration drops or alters stored values.',
  migration_edited: 'A merged migration was changed.',
  down_incomplete: 'The down migration does not restore the schema.',
  access_widened: 'A role can now reach rows that it could not.',
  access_lost: 'A read, write or call that worked for a role no longer does.',
  schema_drift: 'A committed model or dump disagrees with what the migrations build.',
  migration_out_of_order: 'A new migration sorts before a merged one.',
  schema_lost: "A table's rebuild drops an index, trigger or constraint that no statement names.",
  version_mismatch: "The repository's PostgreSQL version rejects this or runs it differently.",
  deploy_order: 'Code that is still running during the deploy breaks on the new schema.',
  slower: 'A statement became at least twice as slow.',
  n_plus_one: 'A statement now repeats for each row of an earlier result',
  unverifiable: 'A statement could not be verified.',
  faster_rewrite: 'A rewrite returned the same rows and was measured faster.',
  missing_index: 'An index made this statement measurably faster.',
};

function location(file: string, startLine: number, endLine = startLine): object {
  const uri = file.split('/').map(encodeURIComponent).join('/');
  const region = { startLine: Math.max(1, startLine), endLine: Math.max(1, startLine, endLine) };
  return { physicalLocation: { artifactLocation: { uri }, region } };
}

/** In a SARIF message, square brackets would start a link. */
const message = (text: string): object => ({ text: text.replace(/[[\]]/g, '\\$&') });

export function renderSarif(report: Report): object {
  const problems = problemsByWeight(report);
  const rules = [...new Map(problems.map(({ problem }) => [problem.code, problem])).values()].map(({ code, docs }) => ({
    id: code,
    shortDescription: { text: MEANINGS[code] },
    fullDescription: { text: MEANINGS[code] },
    help: { text: `${MEANINGS[code]} See ${docs ?? 'the manual'}.` },
  }));
  const results = problems.map(({ finding, problem }) => ({
    ruleId: problem.code,
    level: problem.severity,
    message: message([problem.message, problem.action].filter(Boolean).join(' ')),
    locations: [location(finding.file, finding.line, finding.end_line)],
    // GitHub's uploader adds `primaryLocationLineHash` itself, and warns of any other value there.
    partialFingerprints: { 'querydoc/v1': problemFingerprint(finding, problem) },
  }));
  const toolExecutionNotifications = report.skipped.map(({ file, line, reason, detail }) => ({
    level: 'warning',
    message: message(`Not checked (${reason}): ${detail}`),
    locations: [location(file, line)],
  }));
  const invocations = [{ executionSuccessful: true, toolExecutionNotifications }];
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'querydoc', rules } }, invocations, results }],
  };
}
