import { holdsPhrase } from '../sql/phrases.js';
import { quoteName } from '../sql/quote.js';
import { plainLexemes } from '../sql/tokens.js';
import { RUNNER_TABLES } from './project/runner-tables.js';
import type { Candidate } from './scripts/candidate.js';
import { scriptWords, type Outline } from './scripts/outline.js';
import { supabasePlatform } from './supabase-platform.js';

/** Extensions that are often installed by hand, and what gives their use away. */
const EXTENSION_SIGNS: Record<string, string[]> = {
  'uuid-ossp': ['uuid_generate_v1|uuid_generate_v1mc|uuid_generate_v3|uuid_generate_v4|uuid_generate_v5'],
  pgcrypto: ['gen_salt|gen_random_bytes|pgp_sym_encrypt (', 'public . gen_random_uuid ('],
  citext: following('<name>', 'citext'),
  hstore: following('<name>', 'hstore'),
  ltree: following('<name>', 'ltree'),
  pg_trgm: ['gin_trgm_ops|gist_trgm_ops'],
  vector: following('<name>', 'vector ( <digit>'),
  postgis: following('<name>', 'geometry|geography ( <name> , <digit>'),
};
const SYSTEM_SCHEMAS = /^(public|pg_.*|information_schema)$/;

/** The phrases in which a name follows a word, with or without its schema. */
function following(word: string, name: string): string[] {
  return [`${word} ${name}`, `${word} public . ${name}`];
}

function usesSupabase(tool: string, words: string[], { schemas, schemasUsed }: Outline): boolean {
  return (
    tool === 'supabase' || (holdsPhrase(words, 'auth . uid|jwt (') && !schemas.has('auth') && !schemasUsed.has('auth'))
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
  const wordsByScript = built.map(({ sql }) => scriptWords(sql));
  const words = wordsByScript.flat();
  // What only the newest migration takes for granted may be its author's mistake.
  const newest = built.findLastIndex(({ kind }, at) => at > 0 && kind === 'migration');
  const settled = wordsByScript.filter((_, at) => at !== newest).flat();
  const variableSchemas = variables.schemas;
  const onSupabase = variableSchemas.length === 0 && usesSupabase(tool, words, outline);
  const prelude = onSupabase ? supabasePlatform(words) : [];
  // The outline has lost the case of a quoted name.
  const spelled = (schema: string): string => {
    const tokens = built.flatMap(({ sql }) => plainLexemes(sql));
    const quoted = tokens.find((token, at) => tokens[at + 1] === '.' && token.toLowerCase() === `"${schema}"`);
    return quoteName(quoted?.slice(1, -1) ?? schema);
  };

  const qualifiers = new Set(settled.filter((_, at) => settled[at + 1] === '.'));
  const used = [...outline.schemasUsed].filter((schema) => qualifiers.has(schema));
  for (const schema of new Set([...variableSchemas.map((name) => name.toLowerCase()), ...used])) {
    const isMade = SYSTEM_SCHEMAS.test(schema) || outline.schemas.has(schema);
    if (!isMade) prelude.push(`CREATE SCHEMA IF NOT EXISTS ${spelled(schema)}`);
  }
  const [main] = variableSchemas;
  const sole = soleSchema(outline);
  if (main && main !== 'public') prelude.push(`SET search_path = ${spelled(main.toLowerCase())}, public`);
  else if (sole && !onSupabase) prelude.push(`SET search_path = public, ${spelled(sole)}`);

  for (const [name, signs] of Object.entries(EXTENSION_SIGNS)) {
    const isMade =
      holdsPhrase(words, `extension ${name}`, `extension if not exists ${name}`) || outline.created.has(name);
    if (!isMade && holdsPhrase(settled, ...signs)) prelude.push(`CREATE EXTENSION IF NOT EXISTS ${quoteName(name)}`);
  }
  for (const [name, columns] of Object.entries(RUNNER_TABLES)) {
    const isUsed = words.includes(name) && holdsPhrase(words, ...following('on|table|into|from|update', name));
    if (isUsed && !outline.tables.has(name)) prelude.push(`CREATE TABLE IF NOT EXISTS ${name} (${columns})`);
  }
  return prelude;
}
