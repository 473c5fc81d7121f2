import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const { schemas, cases } = parse(readFileSync(new URL('fixtures/access.yml', import.meta.url), 'utf8'));

/** Each case as a small pull request. */
export const ACCESS_CASES = cases.map(({ name, schema, says, change }) => {
  const { supabase, sql } = schemas[schema];
  const folder = supabase ? 'supabase/migrations' : 'db/migrations';
  return {
    id: name,
    title: name,
    says,
    expect: says === 'quiet' ? says : [says.split(' ')[1]],
    base: {
      ...(supabase && { 'supabase/config.toml': 'project_id = "demo"\n' }),
      [`${folder}/20260101000000_init.sql`]: sql,
    },
    head: { [`${folder}/20260201000000_change.sql`]: change },
  };
});
