import { writeFileSync } from 'node:fs';
import { publishedSchemas } from '../src/schemas/published.js';

for (const [name, schema] of Object.entries(publishedSchemas())) {
  writeFileSync(new URL(`../json-schemas/${name}.json`, import.meta.url), `${JSON.stringify(schema, null, 2)}\n`);
}
