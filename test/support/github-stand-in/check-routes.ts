import { type Json, nextId } from './model.js';
import { type Call, found, page, type Route, valid } from './route.js';

const CONCLUSIONS = ['action_required', 'cancelled', 'failure', 'neutral', 'success', 'skipped', 'timed_out'];

function checkOutput({ title, summary, text = '', annotations = [] }: Json) {
  valid(title && summary, 'An output needs a title and a summary');
  valid(Buffer.byteLength(summary) <= 65_535 && text.length <= 65_535, 'Only 65535 characters are allowed');
  valid(annotations.length <= 50, 'No more than 50 annotations are allowed');
  for (const { path, start_line, end_line, annotation_level, message, title = '' } of annotations) {
    valid(path && start_line >= 1 && end_line >= start_line, 'An annotation needs a path and lines');
    valid(['notice', 'warning', 'failure'].includes(annotation_level), 'Annotation level is not valid');
    valid(message && Buffer.byteLength(message) <= 65_536 && title.length <= 255, 'Annotation is too long');
  }
}

/** Annotations are appended, and a conclusion completes the run. */
function update(run: Json, { status, conclusion, output }: Json) {
  valid(
    conclusion === undefined ? status !== 'completed' : CONCLUSIONS.includes(conclusion),
    'Conclusion is not valid',
  );
  valid(status === undefined || ['queued', 'in_progress', 'completed'].includes(status), 'Status is not valid');
  if (output) {
    checkOutput(output);
    run.annotations.push(...(output.annotations ?? []));
    run.output = { title: output.title, summary: output.summary, annotations_count: run.annotations.length };
  }
  run.conclusion = conclusion ?? run.conclusion;
  run.status = conclusion ? 'completed' : (status ?? run.status);
  if (run.history.at(-1) !== run.status) run.history.push(run.status);
  return run;
}

const runOf = ({ repo, params }: Call) => found(repo.checkRuns.find(({ id }) => id === Number(params[0])));
const needs = ['checks'];

export const checkRoutes: Route[] = [
  { op: 'checks/get', at: 'GET /check-runs/(\\d+)', needs, answer: (call) => ({ body: runOf(call) }) },
  {
    op: 'checks/update',
    at: 'PATCH /check-runs/(\\d+)',
    needs,
    answer: (call) => ({ body: update(runOf(call), call.body) }),
  },
  {
    op: 'checks/create',
    at: 'POST /check-runs',
    needs,
    answer({ repo, body, app }) {
      const { name, head_sha, external_id } = body;
      valid(name && repo.commits.has(head_sha), 'No commit found for SHA');
      const blank = {
        status: 'queued',
        conclusion: null,
        output: { annotations_count: 0 },
        annotations: [],
        history: [],
      };
      repo.checkRuns.push(update({ id: nextId(), name, head_sha, external_id, app, ...blank }, body));
      return { status: 201, body: repo.checkRuns.at(-1) };
    },
  },
  {
    op: 'checks/list-for-ref',
    at: 'GET /commits/(\\w+)/check-runs',
    needs,
    answer({ repo, params: [sha], url }) {
      const name = url.searchParams.get('check_name');
      const all = repo.checkRuns.filter((run) => run.head_sha === sha && (!name || run.name === name)).reverse();
      const runs = url.searchParams.get('filter') === 'all' ? all : all.slice(0, 1);
      return page(url, runs, (check_runs) => ({ total_count: runs.length, check_runs }));
    },
  },
];
