import { z } from 'zod';
import { configSchema } from './config.js';
import { findingSchema } from './finding.js';
import { reportSchema } from './report.js';

/** The files of json-schemas/. The input form leaves objects open, so that a later release's fields still validate. */
export function publishedSchemas(): Record<string, object> {
  const schemas = { config: configSchema, finding: findingSchema, report: reportSchema };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      name,
      { title: `querydoc ${name}`, ...z.toJSONSchema(schema, { io: 'input' }) },
    ]),
  );
}
