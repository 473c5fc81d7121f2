import { posix } from 'node:path';
import { problem } from '../../schemas/new-problem.js';
import { opensWith } from '../../sql/phrases.js';
import { scanStatements } from '../../sql/split.js';
import { openingOf } from '../../sql/words.js';
import type { Objection, Script } from '../project/schema-project.js';
import { blank, readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { ONE_QUERY } from '../scripts/transaction-rules.js';

const [UP, DOWN] = [/^--\s*migrate:up\b/m, /^--\s*migrate:down\b/m];
const NO_TRANSACTION = /^--\s*migrate:up\b.*transaction:false/m;
const UNPAIRED = problem(
  'migration_fails',
  'dbmate refuses this file, since it needs a `-- migrate:up` line with a `-- migrate:down` line after it.',
  { action: 'Add the missing line. The part after it may be empty.' },
);

const SECOND_SECTION = problem(
  'migration_fails',
  'dbmate notes the version after each section, so up to 2.36 at least it fails on this second one, and later takes the file for done.',
  { severity: 'warning', action: 'Move this section to a file of its own.' },
);
const OWN_COMMIT = problem(
  'migration_fails',
  'dbmate ends with an error here, since this file has already committed the transaction that dbmate opened for it.',
  { action: 'Take out its `BEGIN` and `COMMIT`, or write `-- migrate:up transaction:false`.' },
);

function endsCommitted(sql: string): boolean {
  const openings = [...scanStatements(sql)].map((piece) => openingOf(piece.sql, 3));
  const last = openings.findLast((words) => opensWith(words, 'begin|start|commit|end'));
  return last !== undefined && opensWith(last, 'commit|end') && !last.includes('chain');
}

function objectionsTo({ id, file, line, sql, down, transaction, recordedAs }: Script): Objection[] {
  if (!recordedAs) return [];
  if (!down || !UP.test(sql)) return [{ rule: 'unpaired', file, line, problem: UNPAIRED }];
  if (id.includes('#')) return [{ rule: 'sections', file, line, problem: SECOND_SECTION }];
  return transaction === 'file' && endsCommitted(sql) ? [{ rule: 'commits', file, line, problem: OWN_COMMIT }] : [];
}

/** Each pair of an up and a down section runs in a transaction of its own. */
function sectionsOf(script: Script): Script[] {
  const starts = [...script.sql.matchAll(new RegExp(UP, 'gm'))].map(({ index }) => index).slice(1);
  return [0, ...starts].map((start, at) => {
    const text = blank(script.sql.slice(0, start)) + script.sql.slice(start, starts[at]);
    const downAt = text.search(DOWN);
    const sql = downAt < 0 ? text : text.slice(0, downAt);
    const before = script.sql.slice(0, start).split('\n').length - 1;
    return {
      ...script,
      id: at === 0 ? script.id : `${script.id}#${at + 1}`,
      sql: sql.slice(before),
      line: before + 1,
      transaction: NO_TRANSACTION.test(sql) ? 'statement' : script.transaction,
      down: downAt < 0 ? null : { file: script.file, sql: blank(sql) + text.slice(downAt) },
    };
  });
}

/** Both directions in one file, after `-- migrate:up` and `-- migrate:down`. */
export const dbmate: Tool = {
  name: 'dbmate',
  recognises: ({ sample }) => UP.test(sample),
  async read(folder) {
    const recordedAs = (file: string): string | undefined => /^\d+/.exec(posix.basename(file))?.[0];
    const files = await readMigrations(folder, { transaction: () => 'file', queries: () => ONE_QUERY, recordedAs });
    const scripts = files.flatMap(sectionsOf);
    return { scripts, objections: scripts.flatMap(objectionsTo) };
  },
};
