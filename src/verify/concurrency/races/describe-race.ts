import { SqlError } from '../../../clone-provisioning/engine.js';
import { counted } from '../../../schemas/counted.js';
import type { Race } from '../../../schemas/race.js';
import type { Row } from '../../../schemas/rows.js';
import { witnessOf } from '../../search/dataset/script.js';
import { startSequences } from '../scenarios/try-alone.js';
import { workOf } from '../units/program.js';
import type { Event } from '../sessions/sessions.js';
import type { Explorer, Fault } from './explore.js';
import { isolationSpec } from './isolation-spec.js';
import { type Oracle, type Outcome, type Part, partsOf } from './oracle.js';

const MAX_ROWS = 3;

function rowsText(rows: Row[]): string {
  const texts = rows
    .slice(0, MAX_ROWS)
    .map((row) => (row.length === 1 ? (row[0] ?? 'NULL') : `(${row.map((cell) => cell ?? 'NULL').join(', ')})`));
  return rows.length === 0
    ? 'no row'
    : texts.join(', ') + (rows.length > MAX_ROWS ? ` and ${rows.length - MAX_ROWS} more` : '');
}

function timelineOf({ outcome }: Fault, oracle: Oracle): Race['timeline'] {
  const outcomeOf = ({ session, sent: { step, result }, is }: Event & { session: 0 | 1 }): string => {
    if (is === 'waiting' || !result) return 'waits';
    if (result instanceof SqlError) return `fails: ${result.message}`;
    if (result.columns.length === 0) return step.writes && result.count !== null ? counted(result.count, 'row') : '';
    const id = `${'AB'[session]} ${workOf((outcome.runs[session] as Outcome['runs'][number]).program).indexOf(step) + 1}`;
    return rowsText(oracle.steadyRows({ id, rows: result.rows }));
  };
  return outcome.events.map((event): Race['timeline'][number] =>
    event.session === 2
      ? { session: 'C', sql: event.sql, outcome: '' }
      : {
          session: event.session === 0 ? 'A' : 'B',
          sql: event.is === 'resumed' ? null : event.sent.sql,
          outcome: outcomeOf(event),
        },
  );
}

function endingsOf({ outcome, serial }: Fault, oracle: Oracle): Race['endings'] {
  const differing = new Set(serial.flatMap((order) => oracle.differences(outcome, order).map(({ id }) => id)));
  return [...differing].sort().map((id) => {
    const parts = [outcome, ...serial].map((one) => partsOf(one).find((part) => part.id === id) as Part);
    const all = parts.map((part) => oracle.steadyRows(part));
    const session = parts[0]?.session;
    // Rows that a table has in every ending would hide those that matter.
    const isShared = (row: Row): boolean =>
      session === undefined &&
      new Set(all.map((rows) => rows.filter((one) => String(one) === String(row)).length)).size === 1;
    const [interleaved = '', a_then_b = '', b_then_a = ''] = all.map((rows) =>
      rowsText(rows.filter((row) => !isShared(row))),
    );
    const table = [...outcome.tables.keys()].find(({ key }) => key === id);
    const isOnly =
      session !== undefined && workOf((outcome.runs[session] as Outcome['runs'][number]).program).length === 1;
    const of = table
      ? `${id} (${table.columns.map(({ name }) => name).join(', ')})`
      : isOnly
        ? `result of ${id[0]}`
        : `statement ${id.slice(2)} of ${id[0]}`;
    return { of, interleaved, a_then_b, b_then_a };
  });
}

function summaryOf({ kind, outcome, parts }: Fault): string {
  if (kind === 'deadlock') return '';
  const error = outcome.runs.find((run) => run.error)?.error;
  if (error) return `One of them fails with "${error.message}", and no serial order ends that way.`;
  const tables = parts.flatMap(({ id, session }) => (session === undefined ? `\`${id}\`` : []));
  return tables.length > 0
    ? `Both succeed, and leave ${tables.join(' and ')} as no serial order does.`
    : 'Both succeed, with results that no serial order gives.';
}

export function describeRace(
  fault: Fault,
  { oracle, space, programs, reset }: Explorer,
): { race: Race; summary: string } {
  const { kind, scenario, outcome } = fault;
  const setup = [...startSequences(programs), ...space.loading(scenario.dataset, programs[0].catalog)];
  const race: Race = {
    kind: kind === 'deadlock' ? kind : 'anomaly',
    spec: isolationSpec({
      setup,
      reset,
      outcome,
      isDeadlock: kind === 'deadlock',
      onBase: programs[0].unit.kind === 'migration',
    }),
    witness: witnessOf(space.model, scenario.dataset),
    timeline: timelineOf(fault, oracle),
    endings: kind === 'deadlock' ? [] : endingsOf(fault, oracle),
  };
  return { race, summary: summaryOf(fault) };
}
