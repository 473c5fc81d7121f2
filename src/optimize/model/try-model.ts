import type { Plan } from '../../clone-provisioning/plan.js';
import type { Attempt } from '../../schemas/optimization.js';
import { contentHash } from '../../sql/fingerprint.js';
import { scanStatements } from '../../sql/split.js';
import { explain } from '../../verify/statement/plan.js';
import type { Run } from '../gate/run.js';
import { roughTime } from '../gate/screen.js';
import { ModelError, modelFromEnv, type Model } from '../chat/client.js';
import type { ModelDiagnosis } from './prompts.js';

const MAX_ATTEMPTS = 3;
/** Repeats are free of the engine but not of the model. */
const MAX_REPEATS = 2;
/** A review asks the model only about a query that takes this long. */
const WORTH_ASKING_MS = 10;
const MAX_REMEMBERED = 5;

/** A function that claims to be immutable can put rows into a plan's conditions. */
function outline(plan: Plan, showsConditions: boolean, depth = 0): string[] {
  const { type, table, index, conditions, estimatedRows, children } = plan;
  const line = [type, table, index, ...(showsConditions ? conditions : []), `rows=${estimatedRows}`].filter(Boolean);
  return [
    '  '.repeat(depth) + line.join(' '),
    ...children.flatMap((child) => outline(child, showsConditions, depth + 1)),
  ];
}

/** Drops the closing semicolon of a lone statement. Anything else is left for the guard to refuse. */
function withoutSemicolon(text: string): string {
  const [first, second] = scanStatements(text);
  return first && !second ? text.slice(0, first.end).trim() : text;
}

async function converse(run: Run, model: Model, earlier: Attempt[]): Promise<void> {
  const { DIAGNOSE, REWRITE, describeAttempt, describeSchema } = await import('./prompts.js');
  const { testbed, side, options } = run;
  const { deadline, showUserRows, protectedColumns = [] } = options;
  const mayShow = (origin?: string): boolean => !!showUserRows || (origin ? origin !== 'user' : !testbed.hasUserData);
  // The generic plan, since one made for sampled values would show them.
  const plan = outline(await run.withBench(({ clone }) => explain(clone, side.sql)), mayShow());
  const subject = {
    engine: (await testbed.engine.version()).label,
    query: side.sql,
    tables: describeSchema(side.sql, testbed.catalog),
    protected_columns: protectedColumns,
    plan,
    findings: { ...run.diagnosis },
  };
  const input = (): object => ({
    ...subject,
    earlier_attempts: [...earlier, ...run.attempts].map((attempt) => describeAttempt(attempt, mayShow)),
  });

  let diagnosis: ModelDiagnosis | null = null;
  let repeated: string | undefined;
  for (let [attempts, repeats] = [0, 0]; attempts < MAX_ATTEMPTS && repeats <= MAX_REPEATS && run.hasTime();) {
    if (!diagnosis) {
      run.emit('model', `Asking ${model.name} for a diagnosis`);
      diagnosis = await model.ask({ ...DIAGNOSE, input: input(), deadline });
      run.diagnosis.model = `${diagnosis.cause} ${diagnosis.strategy}`.slice(0, 2_000);
    }
    run.emit('model', `Asking ${model.name} for a rewrite`);
    const answer = await model.ask({
      ...REWRITE,
      input: { ...input(), diagnosis, you_only_repeated: repeated },
      deadline,
    });
    const sql = withoutSemicolon(answer.sql);
    repeated = run.attemptLike(sql) || contentHash(sql) === contentHash(side.sql) ? sql : undefined;
    if (repeated !== undefined) {
      repeats++;
      run.emit('model', 'The model repeated a query, which was not run again', { sql });
      continue;
    }
    attempts++;
    const { verdict } = await run.attempt({ source: 'model', sql });
    if (verdict === 'ACCEPT') return;
    // The idea was wrong if a correct rewrite gained nothing. In every other case only the SQL was.
    if (verdict === 'NO_GAIN') diagnosis = null;
  }
}

async function isWorthAsking(run: Run): Promise<boolean> {
  if (run.options.thorough) return true;
  const time = (): Promise<number> =>
    run.withBench(({ clone, values }) => roughTime(clone, run.side.sql, values.slice(0, 1), 0, run.options.deadline));
  return !run.best && (await time()) >= WORTH_ASKING_MS;
}

/** Lets a model propose rewrites, if there is one. Whatever goes wrong with it, the rules' result stands. */
export async function tryModel(run: Run): Promise<void> {
  const model = run.options.model === undefined ? modelFromEnv() : run.options.model;
  if (!model || !run.hasTime() || !(await isWorthAsking(run))) return;
  const earlier = (await run.earlierAttempts()).filter(({ sql }) => !run.attemptLike(sql));
  const kept = earlier.find(
    ({ verdict, source, query }) =>
      verdict === 'ACCEPT' && ['model', 'playbook'].includes(source) && query === run.side.sql,
  );
  if (kept && (await run.attempt({ source: 'playbook', sql: kept.sql })).verdict === 'ACCEPT') return;
  try {
    await converse(run, model, earlier.filter(({ verdict }) => verdict === 'ROW_DIFF').slice(0, MAX_REMEMBERED));
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const note = `The model ${model.name} was given up on: ${error.message}.`;
    run.notes.push(note);
    run.emit('model', note);
  }
}
