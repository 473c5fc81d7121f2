import { Hono } from 'hono';
import { stream } from 'hono/streaming';
import { ask, requireModel } from '../../tools/ask/ask.js';
import { optionsFromConfig } from '../../optimize/gate/config-options.js';
import { optimize } from '../../optimize/optimize.js';
import { Playbook } from '../../optimize/gate/playbook.js';
import { renderPatch } from '../../optimize/records/patch.js';
import { dossierOf } from '../../report/dossier-markdown.js';
import { askRequestSchema } from '../../schemas/answer.js';
import type { TraceEvent } from '../../schemas/optimization.js';
import { decisionRequestSchema, runRequestSchema, type Run } from '../../schemas/run.js';
import type { Side } from '../../verify/run/pair.js';
import { describeFailure } from '../requests/describe-failure.js';
import { readQuery } from '../requests/read-query.js';
import { parseJson, RequestError, validated } from '../requests/request-error.js';
import { RunStore } from './run-store.js';
import type { Turns } from '../requests/turns.js';
import type { Workbench } from './workbench.js';

const NDJSON = 'application/x-ndjson';
const LISTED_RUNS = 12;
const line = (document: object): string => `${JSON.stringify(document)}\n`;
const download = (type: string, name: string): Record<string, string> => ({
  'content-type': `${type}; charset=utf-8`,
  'content-disposition': `attachment; filename="${name}"`,
});

/** The routes that optimize a query, keep its record, and answer a question. */
export function runRoutes({ testbed, config, budgetSeconds, runsFolder }: Workbench, turns: Turns): Hono {
  const store = new RunStore(runsFolder);

  const run = (side: Side, candidate: string | undefined, tell?: (event: TraceEvent) => void): Promise<Run> =>
    turns.take(async () => {
      const trace: TraceEvent[] = [];
      const onEvent = (event: TraceEvent): void => {
        trace.push(event);
        tell?.(event);
      };
      const options = { ...optionsFromConfig(config), candidate, thorough: true, onEvent };
      return store.add(
        await optimize(testbed, side, { ...options, deadline: Date.now() + budgetSeconds * 1000 }),
        trace,
      );
    });

  return new Hono()
    .post('/run', async (c) => {
      const { sql, candidate_sql: given } = validated(runRequestSchema, parseJson(await c.req.text())).input;
      const side = await readQuery(sql, 'sql');
      const candidate = given?.trim() ? (await readQuery(given, 'candidate_sql')).sql : undefined;
      if (c.req.header('accept') !== NDJSON) return c.json(await run(side, candidate));
      c.header('content-type', NDJSON);
      return stream(c, async (output) => {
        const last = await run(side, candidate, (event) => void output.write(line(event))).then(
          (finished) => ({ run: finished }),
          (error: unknown) => ({ error: describeFailure(error).message }),
        );
        await output.write(line(last));
      });
    })
    .get('/runs', async (c) => {
      const runs = await store.latest(LISTED_RUNS);
      return c.json({
        runs: runs.map(({ id, created_at, sql, verdict, rewrite, decision }) => ({
          id,
          created_at,
          sql,
          verdict,
          speedup: rewrite?.speedup,
          decision,
        })),
      });
    })
    .get('/runs/:id', async (c) => c.json((await store.get(c.req.param('id'))).run))
    .get('/runs/:id/trace', async (c) =>
      c.body((await store.get(c.req.param('id'))).trace.map(line).join(''), 200, { 'content-type': NDJSON }),
    )
    .get('/runs/:id/dossier', async (c) =>
      c.body(
        dossierOf((await store.get(c.req.param('id'))).run, !config.show_user_rows),
        200,
        download('text/markdown', 'dossier.md'),
      ),
    )
    .get('/runs/:id/patch', async (c) => {
      const { sql, rewrite } = (await store.get(c.req.param('id'))).run;
      if (!rewrite) throw new RequestError(404, 'NOT_FOUND', 'This run accepted no rewrite, so it has no patch.');
      return c.body(
        renderPatch('query.sql', `${sql};\n`, `${rewrite.sql};\n`),
        200,
        download('text/x-diff', 'query.patch'),
      );
    })
    .post('/runs/:id/decision', async (c) =>
      c.json(await store.decide(c.req.param('id'), validated(decisionRequestSchema, parseJson(await c.req.text())))),
    )
    .get('/playbook', async (c) => c.json({ entries: await new Playbook().entries() }))
    .post('/ask', async (c) => {
      const { question } = validated(askRequestSchema, parseJson(await c.req.text()));
      const model = requireModel();
      return c.json(await turns.take(() => ask(testbed, question, { model, showUserRows: config.show_user_rows })));
    });
}
