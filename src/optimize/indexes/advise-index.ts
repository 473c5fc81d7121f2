import { SqlError } from '../../clone-provisioning/engine.js';
import type { Plan } from '../../clone-provisioning/plan.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import type { IndexAdvice } from '../../schemas/optimization.js';
import { parseOne } from '../../sql/parse.js';
import { quoteName } from '../../sql/quote.js';
import { timeOverValues } from '../../verify/timing/measure.js';
import { explain } from '../../verify/statement/plan.js';
import { medianTimes } from '../../verify/timing/timing-verdict.js';
import { writtenName } from '../gate/premises.js';
import { Query } from '../query/query.js';
import type { Bench, Run } from '../gate/run.js';
import { fullScansOf, indexCandidates, type IndexCandidate } from './index-candidates.js';
import type { IndexSql } from '../../clone-provisioning/dialect.js';

const MAX_TRIED = 3;
/** An index costs every write, so it is advised only for a gain beyond doubt. Generated rows must show more. */
const LEAST_SPEEDUP = { user: 2, generated: 5 };
const LEAST_SAVING_MS = 0.5;
/** In the planner's units: a scan of a few thousand rows. */
const LEAST_SCAN_COST = 80;
const TRIAL_NAME = 'querydoc_trial_index';

const sqlOf = ({ testbed }: Run): IndexSql => testbed.engine.dialect.indexAdvice as IndexSql;

/** The index is built in a transaction, and dropped under a savepoint for each run without it. */
function tryIndex(run: Run, bench: Bench, { table, keys }: IndexCandidate, plan: Plan): Promise<IndexAdvice | null> {
  const { clone, origin, values } = bench;
  const { sql } = run.side;
  const definition = `ON ${writtenName(table)} (${keys.join(', ')})`;
  const index = `${quoteName(table.schema)}.${TRIAL_NAME}`;
  run.emit('index', `Trying an index ${definition}`);
  return rolledBack(clone, async () => {
    await clone.query(`CREATE INDEX ${TRIAL_NAME} ${definition}`);
    if ((await explain(clone, sql, { params: values[0] })).cost > plan.cost * 0.9) return null;
    const timing = await timeOverValues(
      values.map((params) => [
        { clone, sql, params, inTransaction: true, setup: [`DROP INDEX ${index}`] },
        { clone, sql, params, inTransaction: true },
      ]),
      { deadline: run.options.deadline, budgetMs: 3_000 },
    );
    const [before, after] = medianTimes(timing.samples);
    if (timing.verdict !== 'faster' || timing.speedup < LEAST_SPEEDUP[origin] || before - after < LEAST_SAVING_MS)
      return null;
    const bytes = Number((await clone.query(sqlOf(run).size(index))).rows[0]?.[0]);
    return {
      sql: sqlOf(run).create({ ...table, sqlName: writtenName(table) }, keys),
      table: table.key,
      speedup: timing.speedup,
      bytes,
      timing: { ...timing, origin },
    };
  });
}

async function bestOf(run: Run, bench: Bench, candidates: IndexCandidate[]): Promise<IndexAdvice | null> {
  const { clone, values } = bench;
  const { isReadOnly } = sqlOf(run);
  if (isReadOnly && (await clone.query(isReadOnly)).rows[0]?.[0] === 'on') {
    run.notes.push('No index was tried, since the database is only read.');
    return null;
  }
  const plan = await explain(clone, run.side.sql, { params: values[0] });
  const scanCost = ({ table }: IndexCandidate): number =>
    fullScansOf(plan, table, run.testbed.catalog).reduce((sum, { cost }) => sum + cost, 0);
  const worthwhile = candidates
    .filter((one) => scanCost(one) >= LEAST_SCAN_COST)
    .sort((a, b) => scanCost(b) - scanCost(a));
  for (const candidate of worthwhile.slice(0, MAX_TRIED)) {
    const advice = run.hasTime() ? await tryIndex(run, bench, candidate, plan) : null;
    if (advice) return advice;
  }
  return null;
}

/** An index that was built on the clone and made the query clearly faster. `schemaPlan` needs no rows loaded. */
export async function adviseIndex(run: Run, schemaPlan: Plan): Promise<IndexAdvice | null> {
  const { testbed, side, options } = run;
  if (!testbed.engine.dialect.indexAdvice) return null;
  const candidates = indexCandidates(
    new Query(side.sql, parseOne(side.sql), testbed.catalog),
    sqlOf(run).forPrefix,
  ).filter(({ table }) => options.thorough || fullScansOf(schemaPlan, table, testbed.catalog).length > 0);
  if (candidates.length === 0 || !run.hasTime()) return null;
  try {
    return await run.withBench((bench) => bestOf(run, bench, candidates));
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    run.notes.push(`An index could not be tried (SQLSTATE ${error.code}).`);
    return null;
  }
}
