const claim = (name: string): string =>
  `coalesce(nullif(current_setting('request.jwt.claim.${name}', true), ''), auth.jwt() ->> '${name}')`;
const sqlFunction = (signature: string, type: string, value: string): string =>
  `CREATE FUNCTION ${signature} RETURNS ${type} LANGUAGE sql STABLE AS $$ SELECT ${value} $$`;
const TIMES = 'created_at timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now()';

export const SUPABASE_SCHEMAS = ['auth', 'storage'];

/** The parts of a Supabase database that applications commonly refer to. Its roles are mapped like any others. */
export const SUPABASE_PLATFORM = [
  'CREATE SCHEMA auth',
  'CREATE SCHEMA storage',
  'CREATE SCHEMA extensions',
  'SET search_path = public, extensions',
  'CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA extensions',
  'CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA extensions',
  `CREATE TABLE auth.users (id uuid PRIMARY KEY, instance_id uuid, aud varchar(255), role varchar(255),
    email varchar(255), phone text UNIQUE, encrypted_password varchar(255), raw_app_meta_data jsonb,
    raw_user_meta_data jsonb, email_confirmed_at timestamptz, phone_confirmed_at timestamptz, confirmed_at timestamptz,
    invited_at timestamptz, last_sign_in_at timestamptz, banned_until timestamptz, deleted_at timestamptz,
    confirmation_token varchar(255), recovery_token varchar(255), email_change varchar(255), is_super_admin boolean,
    is_sso_user boolean NOT NULL DEFAULT false, is_anonymous boolean NOT NULL DEFAULT false, ${TIMES})`,
  `CREATE TABLE auth.identities (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), provider text NOT NULL,
    provider_id text NOT NULL, user_id uuid NOT NULL REFERENCES auth.users ON DELETE CASCADE, email text,
    identity_data jsonb NOT NULL, last_sign_in_at timestamptz, ${TIMES})`,
  `CREATE TABLE auth.sessions (id uuid PRIMARY KEY, user_id uuid NOT NULL REFERENCES auth.users ON DELETE CASCADE,
    factor_id uuid, aal text, not_after timestamptz, refreshed_at timestamp, user_agent text, ip inet, ${TIMES})`,
  `CREATE TABLE auth.mfa_factors (id uuid PRIMARY KEY, user_id uuid NOT NULL REFERENCES auth.users ON DELETE CASCADE,
    friendly_name text, factor_type text NOT NULL, status text NOT NULL, ${TIMES})`,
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
];
