import { holdsPhrase } from '../sql/phrases.js';

const claim = (name: string): string =>
  `coalesce(nullif(current_setting('request.jwt.claim.${name}', true), ''), auth.jwt() ->> '${name}')`;
const sqlFunction = (signature: string, type: string, value: string): string =>
  `CREATE FUNCTION ${signature} RETURNS ${type} LANGUAGE sql STABLE AS $$ SELECT ${value} $$`;
const TIMES = 'created_at timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now()';

export const SUPABASE_SCHEMAS = ['auth', 'storage', 'realtime', 'net', 'cron', 'vault'];

const API_ROLES = 'anon, authenticated, service_role';
const OTHER_ROLES = `dashboard_user pgbouncer supabase_auth_admin supabase_storage_admin supabase_functions_admin
  supabase_realtime_admin supabase_read_only_user supabase_replication_admin`.split(/\s+/);

const ROLES = [
  'CREATE ROLE anon NOINHERIT',
  'CREATE ROLE authenticated NOINHERIT',
  'CREATE ROLE service_role NOINHERIT BYPASSRLS',
  `CREATE ROLE authenticator NOINHERIT LOGIN IN ROLE ${API_ROLES}`,
  'CREATE ROLE supabase_admin SUPERUSER',
  ...OTHER_ROLES.map((role) => `CREATE ROLE ${role}`),
];

/** Last, so that the default privileges fall only on a project's own objects. */
const PRIVILEGES = [
  `GRANT USAGE ON SCHEMA public, auth, storage, extensions, realtime TO ${API_ROLES}`,
  `GRANT ALL ON storage.buckets, storage.objects, realtime.messages TO ${API_ROLES}`,
  ...['storage.buckets', 'storage.objects', 'realtime.messages'].map(
    (table) => `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY`,
  ),
  ...['TABLES', 'FUNCTIONS', 'SEQUENCES'].map(
    (kind) => `ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON ${kind} TO ${API_ROLES}`,
  ),
];

/** Broadcasts and webhooks go nowhere. */
const MESSAGING = [
  `CREATE TABLE realtime.messages (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), topic text NOT NULL,
    extension text NOT NULL, payload jsonb, event text, private boolean DEFAULT false,
    inserted_at timestamp NOT NULL DEFAULT now(), updated_at timestamp NOT NULL DEFAULT now())`,
  sqlFunction('realtime.topic()', 'text', "nullif(current_setting('realtime.topic', true), '')"),
  sqlFunction('realtime.send(payload jsonb, event text, topic text, private boolean DEFAULT true)', 'void', ''),
  `CREATE FUNCTION realtime.broadcast_changes(topic_name text, event_name text, operation text, table_name text,
    table_schema text, new record, old record, level text DEFAULT 'ROW') RETURNS void LANGUAGE plpgsql AS 'BEGIN END'`,
  "CREATE FUNCTION supabase_functions.http_request() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
];

/** The parts of a Supabase database that applications commonly refer to. */
const PLATFORM = [
  ...ROLES,
  ...'auth storage extensions realtime graphql graphql_public supabase_functions'
    .split(' ')
    .map((schema) => `CREATE SCHEMA ${schema}`),
  'SET search_path = public, extensions',
  'CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA extensions',
  'CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA extensions',
  `CREATE TABLE auth.users (id uuid PRIMARY KEY, instance_id uuid, aud varchar(255), role varchar(255),
    email varchar(255), phone text UNIQUE, encrypted_password varchar(255), raw_app_meta_data jsonb,
    raw_user_meta_data jsonb, email_confirmed_at timestamptz, phone_confirmed_at timestamptz, confirmed_at timestamptz,
    invited_at timestamptz, last_sign_in_at timestamptz, banned_until timestamptz, deleted_at timestamptz,
    confirmation_token varchar(255), recovery_token varchar(255), email_change varchar(255), is_super_admin boolean,
    email_change_token_new varchar(255), email_change_token_current varchar(255), email_change_sent_at timestamptz,
    confirmation_sent_at timestamptz, recovery_sent_at timestamptz, phone_change text, phone_change_token varchar(255),
    phone_change_sent_at timestamptz, email_change_confirm_status smallint, reauthentication_token varchar(255),
    reauthentication_sent_at timestamptz,
    is_sso_user boolean NOT NULL DEFAULT false, is_anonymous boolean NOT NULL DEFAULT false, ${TIMES})`,
  `CREATE TABLE auth.identities (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), provider text NOT NULL,
    provider_id text, user_id uuid NOT NULL REFERENCES auth.users ON DELETE CASCADE, email text,
    identity_data jsonb NOT NULL, last_sign_in_at timestamptz, ${TIMES})`,
  `CREATE TABLE auth.sessions (id uuid PRIMARY KEY, user_id uuid NOT NULL REFERENCES auth.users ON DELETE CASCADE,
    factor_id uuid, aal text, not_after timestamptz, refreshed_at timestamp, user_agent text, ip inet, ${TIMES})`,
  `CREATE TABLE auth.mfa_factors (id uuid PRIMARY KEY, user_id uuid NOT NULL REFERENCES auth.users ON DELETE CASCADE,
    friendly_name text, factor_type text NOT NULL, status text NOT NULL, ${TIMES})`,
  `CREATE TABLE auth.refresh_tokens (id bigserial PRIMARY KEY, token varchar(255), user_id varchar(255), revoked boolean,
    session_id uuid REFERENCES auth.sessions ON DELETE CASCADE, parent varchar(255), instance_id uuid, ${TIMES})`,
  `CREATE TABLE auth.audit_log_entries (id uuid PRIMARY KEY, instance_id uuid, payload json, created_at timestamptz,
    ip_address varchar(64) NOT NULL DEFAULT '')`,
  sqlFunction('auth.jwt()', 'jsonb', "nullif(current_setting('request.jwt.claims', true), '')::jsonb"),
  sqlFunction('auth.uid()', 'uuid', `${claim('sub')}::uuid`),
  sqlFunction('auth.role()', 'text', claim('role')),
  sqlFunction('auth.email()', 'text', claim('email')),
  `CREATE TABLE storage.buckets (id text PRIMARY KEY, name text NOT NULL UNIQUE, owner uuid, owner_id text,
    public boolean DEFAULT false, avif_autodetection boolean DEFAULT false, file_size_limit bigint,
    allowed_mime_types text[], ${TIMES})`,
  `CREATE TABLE storage.objects (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name text, owner uuid, owner_id text,
    bucket_id text REFERENCES storage.buckets, metadata jsonb, user_metadata jsonb, version text,
    path_tokens text[] GENERATED ALWAYS AS (string_to_array(name, '/')) STORED, last_accessed_at timestamptz, ${TIMES})`,
  sqlFunction('storage.foldername(name text)', 'text[]', "string_to_array(regexp_replace(name, '/?[^/]*$', ''), '/')"),
  sqlFunction('storage.filename(name text)', 'text', "substring(name FROM '[^/]*$')"),
  sqlFunction('storage.extension(name text)', 'text', "substring(name FROM '[^./]*$')"),
  ...MESSAGING,
  ...PRIVILEGES,
];

/** Extensions that are there already or are switched on in the dashboard, and what gives their use away. */
const EXTENSION_SIGNS = {
  pg_net: 'net . http_post|http_get|http_delete|_http_response',
  pg_cron: 'cron . schedule|unschedule|job|job_run_details',
  http: 'extensions . http|http_post|http_get|http_header|http_request|http_response',
  pgjwt: 'extensions . sign|verify|url_encode|url_decode',
  supabase_vault: 'vault . secrets|decrypted_secrets|create_secret|update_secret',
};

/** What Supabase has set up before scripts with these words run. */
export function supabasePlatform(words: string[]): string[] {
  const used = Object.entries(EXTENSION_SIGNS).filter(([, sign]) => holdsPhrase(words, sign));
  return [...PLATFORM, ...used.map(([name]) => `CREATE EXTENSION IF NOT EXISTS ${name} WITH SCHEMA extensions`)];
}
