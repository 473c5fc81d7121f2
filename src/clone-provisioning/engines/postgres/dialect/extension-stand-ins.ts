const routine = (signature: string, result: string, body: string): string =>
  `CREATE FUNCTION ${signature} RETURNS ${result} LANGUAGE sql AS $body$ ${body} $body$`;

const REQUEST = `params jsonb DEFAULT '{}', headers jsonb DEFAULT '{}', timeout_milliseconds int DEFAULT 5000`;

/** A request gets a number and is never sent. */
const PG_NET = [
  'CREATE SCHEMA IF NOT EXISTS net',
  'GRANT USAGE ON SCHEMA net TO PUBLIC',
  `CREATE TABLE net.http_request_queue (id bigserial, method text, url text, headers jsonb, body bytea,
    timeout_milliseconds int)`,
  `CREATE TABLE net._http_response (id bigint, status_code int, content_type text, headers jsonb, content text,
    timed_out boolean, error_msg text, created timestamptz DEFAULT now())`,
  routine(`net.http_get(url text, ${REQUEST})`, 'bigint', 'SELECT 1'),
  routine(`net.http_delete(url text, ${REQUEST})`, 'bigint', 'SELECT 1'),
  routine(`net.http_post(url text, body jsonb DEFAULT '{}', ${REQUEST})`, 'bigint', 'SELECT 1'),
];

/** Every request is answered at once, with an empty object. */
function http(schema: string): string[] {
  const answered = (signature: string): string =>
    routine(
      `${schema}${signature}`,
      `${schema}http_response`,
      `SELECT 200, 'application/json', '{}'::${schema}http_header[], '{}'`,
    );
  return [
    `CREATE DOMAIN ${schema}http_method AS text`,
    `CREATE TYPE ${schema}http_header AS (field varchar, value varchar)`,
    `CREATE TYPE ${schema}http_request AS (method ${schema}http_method, uri varchar, headers ${schema}http_header[],
      content_type varchar, content varchar)`,
    `CREATE TYPE ${schema}http_response AS (status int, content_type varchar, headers ${schema}http_header[], content varchar)`,
    routine(`${schema}http_header(field varchar, value varchar)`, `${schema}http_header`, 'SELECT $1, $2'),
    routine(`${schema}http_set_curlopt(curlopt varchar, value varchar)`, 'boolean', 'SELECT true'),
    answered(`http(request ${schema}http_request)`),
    ...['get', 'head', 'delete'].map((method) => answered(`http_${method}(uri varchar)`)),
    ...['get', 'post'].map((method) => answered(`http_${method}(uri varchar, data jsonb)`)),
    ...['post', 'put', 'patch'].map((method) =>
      answered(`http_${method}(uri varchar, content varchar, content_type varchar)`),
    ),
  ];
}

const unschedule = (argument: string, test: string): string =>
  routine(`cron.unschedule(${argument})`, 'boolean', `DELETE FROM cron.job WHERE ${test} = $1; SELECT true`);

/** Jobs are listed and never run. */
const PG_CRON = [
  'CREATE SCHEMA IF NOT EXISTS cron',
  `CREATE TABLE cron.job (jobid bigserial PRIMARY KEY, schedule text NOT NULL, command text NOT NULL, nodename text,
    nodeport int, database text, username text, active boolean NOT NULL DEFAULT true, jobname text UNIQUE)`,
  `CREATE TABLE cron.job_run_details (jobid bigint, runid bigserial PRIMARY KEY, job_pid int, database text,
    username text, command text, status text, return_message text, start_time timestamptz, end_time timestamptz)`,
  routine(
    'cron.schedule(job_name text, schedule text, command text)',
    'bigint',
    `INSERT INTO cron.job (jobname, schedule, command) VALUES ($1, $2, $3)
     ON CONFLICT (jobname) DO UPDATE SET schedule = $2, command = $3 RETURNING jobid`,
  ),
  routine('cron.schedule(schedule text, command text)', 'bigint', 'SELECT cron.schedule(NULL, $1, $2)'),
  routine(
    `cron.alter_job(job_id bigint, schedule text DEFAULT NULL, command text DEFAULT NULL, database text DEFAULT NULL,
      username text DEFAULT NULL, active boolean DEFAULT NULL)`,
    'void',
    `UPDATE cron.job SET schedule = coalesce($2, job.schedule), command = coalesce($3, job.command),
       active = coalesce($6, job.active) WHERE jobid = $1`,
  ),
  unschedule('job_id bigint', 'jobid'),
  unschedule('job_name text', 'jobname'),
];

/** Tokens have the right shape and a signature that is only a digest. */
function pgjwt(schema: string): string[] {
  const algorithm = "algorithm text DEFAULT 'HS256'";
  const part = (n: number): string => `convert_from(${schema}url_decode(split_part($1, '.', ${n})), 'utf8')::json`;
  const encoded = (json: string): string => `${schema}url_encode(convert_to(${json}::text, 'utf8'))`;
  return [
    routine(`${schema}url_encode(data bytea)`, 'text', "SELECT translate(encode($1, 'base64'), E'+/=\\n', '-_')"),
    routine(
      `${schema}url_decode(data text)`,
      'bytea',
      "SELECT decode(translate($1, '-_', '+/') || repeat('=', (4 - length($1) % 4) % 4), 'base64')",
    ),
    routine(
      `${schema}algorithm_sign(signables text, secret text, algorithm text)`,
      'text',
      `SELECT ${schema}url_encode(sha256(convert_to($1 || $2 || $3, 'utf8')))`,
    ),
    routine(
      `${schema}sign(payload json, secret text, ${algorithm})`,
      'text',
      `SELECT signed || '.' || ${schema}algorithm_sign(signed, $2, $3)
       FROM concat(${encoded("json_build_object('alg', $3, 'typ', 'JWT')")}, '.', ${encoded('$1')}) signed`,
    ),
    routine(
      `${schema}verify(token text, secret text, ${algorithm})`,
      'TABLE (header json, payload json, valid boolean)',
      `SELECT ${part(1)}, ${part(2)},
         split_part($1, '.', 3) = ${schema}algorithm_sign(split_part($1, '.', 1) || '.' || split_part($1, '.', 2), $2, $3)`,
    ),
  ];
}

const SECRET = "new_name text DEFAULT NULL, new_description text DEFAULT '', new_key_id uuid DEFAULT NULL";

/** Secrets are kept as they are. */
const VAULT = [
  'CREATE SCHEMA IF NOT EXISTS vault',
  `CREATE TABLE vault.secrets (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name text UNIQUE,
    description text NOT NULL DEFAULT '', secret text NOT NULL, key_id uuid, nonce bytea,
    created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now())`,
  'CREATE VIEW vault.decrypted_secrets AS SELECT *, secret AS decrypted_secret FROM vault.secrets',
  routine(
    `vault.create_secret(new_secret text, ${SECRET})`,
    'uuid',
    'INSERT INTO vault.secrets (secret, name, description) VALUES ($1, $2, $3) RETURNING id',
  ),
  routine(
    `vault.update_secret(secret_id uuid, new_secret text DEFAULT NULL, ${SECRET})`,
    'void',
    'UPDATE vault.secrets SET secret = coalesce($2, secret), name = coalesce($3, name) WHERE id = $1',
  ),
];

const MESSAGES = 'SETOF pgmq.message_record';
const QUEUE_COLUMNS = 'msg_id bigint, read_ct int, enqueued_at timestamptz, vt timestamptz, message jsonb';
const queueTable = (prefix: string): string =>
  `EXECUTE format('CREATE TABLE IF NOT EXISTS pgmq.%I (${QUEUE_COLUMNS})', '${prefix}' || $1);`;

/** Queues have their tables, and stay empty. */
const PGMQ = [
  'CREATE SCHEMA IF NOT EXISTS pgmq',
  `CREATE TYPE pgmq.message_record AS (${QUEUE_COLUMNS})`,
  `CREATE FUNCTION pgmq.create(queue_name text) RETURNS void LANGUAGE plpgsql
   AS $body$ BEGIN ${queueTable('q_')} ${queueTable('a_')} END $body$`,
  routine('pgmq.send(queue_name text, msg jsonb, delay int DEFAULT 0)', 'SETOF bigint', 'SELECT 1::bigint'),
  routine('pgmq.send_batch(queue_name text, msgs jsonb[], delay int DEFAULT 0)', 'SETOF bigint', 'SELECT 1::bigint'),
  ...['read(queue_name text, vt int, qty int)', 'pop(queue_name text)'].map((signature) =>
    routine(`pgmq.${signature}`, MESSAGES, 'SELECT (NULL::pgmq.message_record).* WHERE false'),
  ),
  ...[
    'delete(queue_name text, msg_id bigint)',
    'archive(queue_name text, msg_id bigint)',
    'drop_queue(queue_name text)',
  ].map((signature) => routine(`pgmq.${signature}`, 'boolean', 'SELECT true')),
];

/**
 * Plain SQL in place of extensions that act outside the database, so that what calls them builds and runs.
 * Each takes the prefix of the schema that was asked for. None of them can reach the network.
 */
export const EXTENSION_STAND_INS = new Map<string, (schema: string) => string[]>([
  ['pg_net', () => PG_NET],
  ['http', http],
  ['pg_cron', () => PG_CRON],
  ['pgjwt', pgjwt],
  ['supabase_vault', () => VAULT],
  ['pgmq', () => PGMQ],
]);
