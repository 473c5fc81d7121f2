import { z } from 'zod';
import { answerSchema, askRequestSchema } from '../schemas/answer.js';
import { episodeStateSchema, resetRequestSchema, stepRequestSchema, stepResultSchema } from '../schemas/environment.js';
import { planNodeSchema } from '../schemas/optimization.js';
import { decisionRequestSchema, runRequestSchema, runSchema, slowQueriesSchema } from '../schemas/run.js';

const errorSchema = z.object({ error: z.string(), code: z.string() });

const SCHEMAS = {
  Answer: answerSchema,
  AskRequest: askRequestSchema,
  DecisionRequest: decisionRequestSchema,
  EpisodeState: episodeStateSchema,
  Error: errorSchema,
  PlanNode: planNodeSchema,
  ResetRequest: resetRequestSchema,
  Run: runSchema,
  RunRequest: runRequestSchema,
  SlowQueries: slowQueriesSchema,
  StepRequest: stepRequestSchema,
  StepResult: stepResultSchema,
};
type Name = keyof typeof SCHEMAS;

/** `gives` is a schema's name, or the media type of a reply that has none. */
const ROUTES: { route: string; summary: string; takes?: Name; gives: Name | `${string}/${string}` }[] = [
  {
    route: 'post /run',
    summary: 'Look for a verified faster rewrite. Accept: application/x-ndjson streams progress.',
    takes: 'RunRequest',
    gives: 'Run',
  },
  { route: 'get /runs', summary: 'Every run, in brief, the newest first', gives: 'application/json' },
  { route: 'get /runs/{id}', summary: 'A stored run', gives: 'Run' },
  { route: 'get /runs/{id}/trace', summary: "A run's trace, an event to a line", gives: 'application/x-ndjson' },
  { route: 'get /runs/{id}/dossier', summary: 'A run as Markdown', gives: 'text/markdown' },
  { route: 'get /runs/{id}/patch', summary: 'The accepted rewrite as a patch', gives: 'text/x-diff' },
  {
    route: 'post /runs/{id}/decision',
    summary: "Record a person's approve or reject",
    takes: 'DecisionRequest',
    gives: 'Run',
  },
  { route: 'get /playbook', summary: 'Remembered refusals and accepted rewrites', gives: 'application/json' },
  { route: 'get /slow-queries', summary: 'From pg_stat_statements, or the samples', gives: 'SlowQueries' },
  { route: 'get /tables', summary: 'The tables, with their columns and indexes', gives: 'application/json' },
  { route: 'post /ask', summary: 'Turn a question into checked, read-only SQL', takes: 'AskRequest', gives: 'Answer' },
  { route: 'post /reset', summary: 'Start an episode', takes: 'ResetRequest', gives: 'StepResult' },
  { route: 'post /step', summary: 'Take an action', takes: 'StepRequest', gives: 'StepResult' },
  { route: 'get /state', summary: "An episode's state", gives: 'EpisodeState' },
  { route: 'get /health', summary: 'The engine and the database in use', gives: 'application/json' },
  { route: 'get /metadata', summary: "The environment's name", gives: 'application/json' },
  { route: 'get /schema', summary: 'JSON Schemas of action, observation and state', gives: 'application/json' },
];

const reference = (name: string): string => `#/components/schemas/${name}`;
const content = (kind: string): object =>
  kind in SCHEMAS ? { 'application/json': { schema: { $ref: reference(kind) } } } : { [kind]: {} };
const parameter = (name: string, place: string): object[] => [
  { name, in: place, required: true, schema: { type: 'string' } },
];

export function openApiDocument(): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(SCHEMAS)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { io: 'input', uri: reference });
  for (const schema of Object.values(schemas)) delete schema.$id;
  const paths = ROUTES.map(({ route, summary, takes, gives }) => {
    const [method = '', path = ''] = route.split(' ');
    const operation = {
      summary,
      parameters: path.includes('{id}')
        ? parameter('id', 'path')
        : path === '/state'
          ? parameter('episode_id', 'query')
          : undefined,
      requestBody: takes && { required: true, content: content(takes) },
      responses: {
        200: { description: summary, content: content(gives) },
        default: { description: 'The cause', content: content('Error') },
      },
    };
    return [path, { [method]: operation }];
  });
  return {
    openapi: '3.1.0',
    info: { title: 'querydoc workbench', version: '1.0.0' },
    paths: Object.fromEntries(paths),
    components: { schemas },
  };
}
