import { SqlError } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Answer, Feedback } from '../../schemas/answer.js';
import { UserError } from '../../schemas/user-error.js';
import { contentHash } from '../../sql/fingerprint.js';
import { parseOne, SqlSyntaxError } from '../../sql/parse.js';
import { scanStatements } from '../../sql/split.js';
import { whyNotPlainRead } from '../../sql/plain-read.js';
import { ModelError, modelFromEnv, type Model } from '../../optimize/chat/client.js';
import { criticise } from './critic.js';
import { describeSchema, INSTRUCTIONS, replySchema } from './prompt.js';
import { retrieveTables } from './retrieve-tables.js';
import { findValueHits } from './value-hits.js';
import { asksToWrite } from './write-request.js';

export interface AskOptions {
  model: Model;
  maxRows?: number;
  /** Lets an error that may quote the user's rows go back to the model. */
  showUserRows?: boolean;
}

type Result = Pick<Answer, 'sql' | 'columns' | 'rows' | 'truncated' | 'origin'>;
type Tried = { refusal: string } | { feedback: Feedback[] } | { result: Result };

const MAX_ATTEMPTS = 3;
/** A repeat uses no attempt, so repeats need a bound of their own. */
const MAX_REPEATS = 3;
const DEFAULT_MAX_ROWS = 1000;
const ROWS = { size: 'small' } as const;
const REPEATED: Feedback = {
  source: 'critic',
  code: 'repeat',
  message: 'This is an earlier attempt again. Change it.',
};

export function requireModel(): Model {
  const model = modelFromEnv();
  if (model) return model;
  throw new UserError(
    'ask needs a model, and none is set.',
    'Set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server, and name the model in QUERYDOC_MODEL.',
  );
}

function execute(
  testbed: Testbed,
  sql: string,
  { maxRows = DEFAULT_MAX_ROWS, showUserRows }: AskOptions,
): Promise<Tried> {
  return testbed.withRows(ROWS, async (clone, origin) => {
    try {
      // What the schema alone says of it, its columns or its error, may be shown to the model.
      await clone.describe(sql);
      const { columns, rows } = await rolledBack(clone, async () => {
        for (const setting of clone.dialect.makeReadOnly) await clone.query(setting);
        return clone.query(`SELECT * FROM (${sql}\n) AS answer LIMIT ${maxRows + 1}`);
      });
      return {
        result: {
          sql,
          columns: columns.map(({ name }) => name),
          rows: rows.slice(0, maxRows),
          truncated: rows.length > maxRows,
          origin,
        },
      };
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      if (error.is('read_only')) return { refusal: 'It tried to write.' };
      const message = [showUserRows ? error.reveal() : error.message, error.fields.hint].filter(Boolean).join(' ');
      return { feedback: [{ source: 'database', code: error.code, message }] };
    }
  });
}

/** Safety first, on every attempt, then the critic, then the database. */
async function trySql(testbed: Testbed, text: string, options: AskOptions): Promise<Tried> {
  try {
    const refusal = whyNotPlainRead(text, testbed.catalog);
    if (refusal) return { refusal };
  } catch (error) {
    if (!(error instanceof SqlSyntaxError)) throw error;
    return asksToWrite(text)
      ? { refusal: 'It is not a SELECT.' }
      : { feedback: [{ source: 'critic', code: 'syntax', message: error.message }] };
  }
  const [{ sql } = { sql: text }] = scanStatements(text);
  const feedback = criticise(parseOne(sql), testbed.catalog);
  return feedback.length > 0 ? { feedback } : execute(testbed, sql, options);
}

/** Turns a question into checked, read-only SQL and runs it. */
export async function ask(testbed: Testbed, question: string, options: AskOptions): Promise<Answer> {
  const started = Date.now();
  const nothing: Result = { sql: null, columns: [], rows: [], truncated: false, origin: null };
  const answer: Answer = {
    schema_version: 1,
    verdict: 'OUT_OF_ATTEMPTS',
    reason: null,
    question,
    tables: [],
    ...nothing,
    attempts: [],
    trace: [],
  };
  const note = (type: string, message: string): void =>
    void answer.trace.push({ version: 1, ms: Date.now() - started, type, message });
  const end = (verdict: Answer['verdict'], reason: string | null, result = nothing): Answer => {
    note('done', [verdict, reason].filter(Boolean).join(': '));
    return { ...answer, verdict, reason, ...result };
  };
  if (asksToWrite(question)) return end('REFUSED', 'It asks for a change, and ask only reads.');

  const hits = testbed.hasUserData
    ? await testbed.withRows(ROWS, (clone) => findValueHits(clone, testbed.catalog, question))
    : [];
  const retrieval = retrieveTables(question, testbed.catalog, hits);
  answer.tables = retrieval.tables.map(({ key }) => key);
  note('retrieve', answer.tables.join(', '));
  if (answer.tables.length === 0)
    return end('REFUSED', 'No table matches the words of the question. Name a table or a column in it.');

  const history: Answer['attempts'] = [];
  while (answer.attempts.length < MAX_ATTEMPTS && history.length - answer.attempts.length < MAX_REPEATS) {
    const input = {
      question,
      dialect: testbed.engine.dialect.name,
      ...describeSchema(retrieval),
      earlier_attempts: history,
    };
    const reply = await options.model
      .ask({ name: 'answer', schema: replySchema, instructions: INSTRUCTIONS, input })
      .catch((error: unknown) => {
        if (error instanceof ModelError) return error;
        throw error;
      });
    if (reply instanceof ModelError && reply.message.includes('refused')) return end('REFUSED', 'The model refused.');
    if (!(reply instanceof ModelError) && !reply.sql?.trim())
      return end('REFUSED', reply.refusal || 'The model gave no SQL.');
    const sql = reply instanceof ModelError ? null : reply.sql;
    note('generate', sql ?? 'No usable reply.');
    if (sql && history.some((earlier) => earlier.sql && contentHash(earlier.sql) === contentHash(sql))) {
      history.push({ sql, feedback: [REPEATED] });
      continue;
    }
    const failed: Feedback = {
      source: 'model',
      code: 'no_reply',
      message: `The model gave no SQL: ${reply instanceof ModelError && reply.message}.`,
    };
    const tried = sql ? await trySql(testbed, sql, options) : { feedback: [failed] };
    const attempt = { sql, feedback: 'feedback' in tried ? tried.feedback : [] };
    for (const list of [history, answer.attempts]) list.push(attempt);
    for (const { source, message } of attempt.feedback) note(source, message);
    if ('refusal' in tried) return end('REFUSED', `The SQL was not run. ${tried.refusal}`);
    if ('result' in tried) return end('ANSWERED', null, tried.result);
  }
  const last = answer.attempts.at(-1)?.feedback[0]?.message ?? '';
  if (answer.attempts.every(({ sql }) => sql === null))
    throw new UserError(last, 'Check OPENAI_BASE_URL, OPENAI_API_KEY and QUERYDOC_MODEL.');
  return end('OUT_OF_ATTEMPTS', last);
}
