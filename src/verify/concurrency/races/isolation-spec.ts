import { lexemes } from '../../../sql/lex.js';
import { tryParseExpression } from '../../../sql/parse.js';
import { quoteLiteral } from '../../../sql/quote.js';
import { literalText } from '../../../sql/walk.js';
import type { TableReset } from '../sessions/table-reset.js';
import type { Outcome } from './oracle.js';

interface Replay {
  setup: string[];
  reset: TableReset;
  outcome: Outcome;
  isDeadlock: boolean;
  /** A migration is replayed on the schema that it is meant for. */
  onBase: boolean;
}

/** A block ends at the first closing brace, wherever that stands, so none may be left in it. */
function block(sql: string): string {
  const escaped = (text: string): string => text.replaceAll('\\', '\\\\').replaceAll('}', '\\007D');
  const pieces = [...lexemes(sql)].map(({ kind, text }) => {
    if (kind === 'comment') return ' ';
    if (kind !== 'quoted' || !text.includes('}')) return text;
    if (text.startsWith('"')) return `U&${escaped(text)}`;
    return ` U&'${escaped(literalText(tryParseExpression(text) ?? undefined) ?? '').replaceAll("'", "''")}'`;
  });
  return `{ ${pieces.join('').trim().replace(/;$/, '')}; }`;
}

/** The teardown empties tables, so the setup refuses a database in which they have rows. */
function guardedTables({ tables, seeded }: TableReset): { guard: string[]; teardown: string[] } {
  if (seeded.length > 0 || tables.length === 0) return { guard: [], teardown: [] };
  const names = tables.map(({ sqlName }) => sqlName);
  const hasRows = names.map((name) => `EXISTS (TABLE ${name})`).join(' OR ');
  const body = `BEGIN IF ${hasRows} THEN RAISE 'This database has rows. Use an empty one.'; END IF; END`;
  const deletes = names.map((name, i) => `part_${i} AS (DELETE FROM ${name})`).join(', ');
  return {
    guard: [`DO ${body.includes('$$') ? quoteLiteral(body) : `$$${body}$$`}`],
    teardown: [`teardown ${block(`WITH ${deletes} SELECT`)}`],
  };
}

/** The interleaving as input for PostgreSQL's `isolationtester`. Its last step shows the tables. */
export function isolationSpec({ setup, reset, outcome, isDeadlock, onBase }: Replay): string {
  const steps: { session: number; sql: string }[] = outcome.events.flatMap((event) => {
    if (event.session === 2) return { session: 2, sql: event.sql === 'COMMIT' ? event.sql : `BEGIN; ${event.sql}` };
    return event.is === 'resumed' ? [] : { session: event.session, sql: event.sent.sql };
  });
  if (isDeadlock) steps.push({ session: 0, sql: 'ROLLBACK' }, { session: 1, sql: 'ROLLBACK' });
  else steps.push(...[...outcome.tables.keys()].map(({ sqlName }) => ({ session: 0, sql: `TABLE ${sqlName}` })));
  const named = steps.map((step, at) => ({
    ...step,
    name: `s${step.session + 1}_${steps.slice(0, at + 1).filter(({ session }) => session === step.session).length}`,
  }));
  const sessions = [...new Set(named.map(({ session }) => session))]
    .sort()
    .map((session) =>
      [
        `session s${session + 1}`,
        ...named.filter((step) => step.session === session).map(({ name, sql }) => `step ${name} ${block(sql)}`),
      ].join('\n'),
    );
  const { guard, teardown } = guardedTables(reset);
  const opening = guard.length + setup.length > 0 ? [`setup ${block([...guard, ...setup].join(';\n'))}`] : [];
  return [
    [
      `# Run on a disposable database with the ${onBase ? 'base' : 'head'}'s schema: isolationtester dbname=NAME < FILE`,
      ...opening,
      ...teardown,
    ].join('\n'),
    ...sessions,
    `permutation ${named.map(({ name }) => name).join(' ')}\n`,
  ].join('\n\n');
}
