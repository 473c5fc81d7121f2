import { quoteName } from '../sql/quote.js';
import { RUNNER_TABLES } from './project/runner-tables.js';
import type { Script } from './project/schema-project.js';
import type { Candidate } from './scripts/candidate.js';
import type { Outline } from './scripts/outline.js';
import { SUPABASE_PLATFORM } from './supabase-platform.js';

/** Extensions that are often installed by hand, and what gives their use away. */
const EXTENSION_SIGNS: Record<string, RegExp> = {
  'uuid-ossp': /\buuid_generate_v\d/,
  pgcrypto: /\b(gen_salt|gen_random_bytes|pgp_sym_encrypt|public\.gen_random_uuid)\s*\(/,
  citext: /\w"?\s+(public\.)?citext\b/,
  hstore: /\w"?\s+(public\.)?hstore\b/,
  ltree: /\w"?\s+(public\.)?ltree\b/,
  pg_trgm: /\b(gin|gist)_trgm_ops\b/,
  vector: /\w"?\s+(public\.)?vector\s*\(\d/,
  postgis: /\w"?\s+(public\.)?(geometry|geography)\s*\(\w+\s*,\s*\d/,
};
const SYSTEM_SCHEMAS = /^(public|pg_.*|information_schema)$/;

function usesSupabase(tool: string, text: string, { schemas, schemasUsed }: Outline): boolean {
  return (
    tool === 'supabase' || (/\bauth"?\."?(uid|jwt)"?\(/.test(text) && !schemas.has('auth') && !schemasUsed.has('auth'))
  );
}

/** When all tables are in one schema of their own, the application's connection most likely searches it. */
function soleSchema({ qualifiedTables }: Outline): string | undefined {
  const [first, second] = new Set([...qualifiedTables].map((name) => name.slice(0, name.indexOf('.'))));
  return second === undefined && first && first !== 'public' ? first : undefined;
}

/** What the scripts take for granted, because their runner, their platform or a person set it up first. */
export function preludeFor({ tool, scripts, outline, variables }: Candidate): string[] {
  const built = scripts.filter(({ inSnapshot }) => !inSnapshot);
  const textOf = (some: Script[]): string => some.map(({ sql }) => sql.replace(/--.*/g, '')).join('\n');
  const original = textOf(built);
  const text = original.toLowerCase();
  // What only the newest migration takes for granted may be its author's mistake.
  const newest = built.slice(1).findLast(({ kind }) => kind === 'migration');
  const settled = textOf(built.filter((script) => script !== newest)).toLowerCase();
  const variableSchemas = variables.schemas;
  const onSupabase = variableSchemas.length === 0 && usesSupabase(tool, text, outline);
  const prelude = onSupabase ? [...SUPABASE_PLATFORM] : [];
  // The outline has lost the case of a quoted name.
  const spelled = (schema: string): string =>
    quoteName(
      original
        .match(/"[^"\n]+"(?=\.)/g)
        ?.find((name) => name.toLowerCase() === `"${schema}"`)
        ?.slice(1, -1) ?? schema,
    );

  const used = [...outline.schemasUsed].filter(
    (schema) => settled.includes(`${schema}.`) || settled.includes(`${schema}".`),
  );
  for (const schema of new Set([...variableSchemas.map((name) => name.toLowerCase()), ...used])) {
    const isMade = SYSTEM_SCHEMAS.test(schema) || outline.schemas.has(schema);
    if (!isMade) prelude.push(`CREATE SCHEMA IF NOT EXISTS ${spelled(schema)}`);
  }
  const [main] = variableSchemas;
  const sole = soleSchema(outline);
  if (main && main !== 'public') prelude.push(`SET search_path = ${spelled(main.toLowerCase())}, public`);
  else if (sole && !onSupabase) prelude.push(`SET search_path = public, ${spelled(sole)}`);

  for (const [name, sign] of Object.entries(EXTENSION_SIGNS)) {
    const isMade = new RegExp(`extension\\s+(if not exists\\s+)?"?${name}\\b`).test(text) || outline.created.has(name);
    if (!isMade && sign.test(settled)) prelude.push(`CREATE EXTENSION IF NOT EXISTS ${quoteName(name)}`);
  }
  for (const [name, columns] of Object.entries(RUNNER_TABLES)) {
    const isUsed = new RegExp(`\\b(on|table|into|from|update)\\s+(public\\.)?"?${name}\\b`).test(text);
    if (isUsed && !outline.tables.has(name)) prelude.push(`CREATE TABLE IF NOT EXISTS ${name} (${columns})`);
  }
  return prelude;
}
