import { Hono } from 'hono';
import { z } from 'zod';
import {
  actionSchema,
  episodeStateSchema,
  observationSchema,
  resetRequestSchema,
  stepRequestSchema,
} from '../../schemas/environment.js';
import { parseJson, validated } from '../requests/request-error.js';
import type { Environment } from './environment.js';

const METADATA = { name: 'querydoc', description: 'Make a SQL query faster, one verified rewrite at a time.' };

/** OpenEnv's HTTP routes. */
export function environmentRoutes(environment: Environment): Hono {
  return new Hono()
    .post('/reset', async (c) =>
      c.json(await environment.reset(validated(resetRequestSchema, parseJson(await c.req.text())))),
    )
    .post('/step', async (c) => {
      const { episode_id: id, action } = validated(stepRequestSchema, parseJson(await c.req.text()));
      return c.json(await environment.step(id, action));
    })
    .get('/state', (c) =>
      c.json(environment.state(validated(stepRequestSchema.pick({ episode_id: true }), c.req.query()).episode_id)),
    )
    .get('/metadata', (c) => c.json(METADATA))
    .get('/schema', (c) =>
      c.json({
        action: z.toJSONSchema(actionSchema),
        observation: z.toJSONSchema(observationSchema),
        state: z.toJSONSchema(episodeStateSchema),
      }),
    );
}
