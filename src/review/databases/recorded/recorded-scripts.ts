import type { Script } from '../../../discovery/project/schema-project.js';
import type { ChangedLines } from '../../../extract/changes/changed-lines.js';
import { NO_PLACE, type Sent } from './migration-log.js';
import type { Place } from './place-statements.js';

/** One script that runs these statements in the transactions that they were sent in. */
export function scriptOf(statements: Sent[], kind: Script['kind'], placeOf: (sent: Sent) => Place): Script {
  const isOneBlock = statements.every(
    ({ transaction }) => transaction.isBlock && transaction === statements[0]?.transaction,
  );
  const pieces = statements.flatMap((sent, at) => {
    const { transaction } = sent;
    const isEdge = (next: Sent | undefined): boolean =>
      !isOneBlock && transaction.isBlock && next?.transaction !== transaction;
    const [opens, closes] = [isEdge(statements[at - 1]), isEdge(statements[at + 1])];
    const place = placeOf(sent);
    return [...(opens ? ['BEGIN'] : []), sent.sql, ...(closes ? ['COMMIT'] : [])].map((sql) => ({ sql, place }));
  });
  const { file, line } = pieces[0]?.place ?? NO_PLACE;
  let sql = '';
  const origins = pieces.map((piece) => {
    const start = sql.length;
    sql += piece.sql.endsWith('\\.') ? `${piece.sql}\n` : `${piece.sql}\n;\n`;
    return { start, ...piece.place };
  });
  return { file, id: file, kind, sql, line, transaction: isOneBlock ? 'file' : 'statement', down: null, origins };
}

function inRuns(statements: Sent[], continues: (previous: Sent, sent: Sent) => boolean): Sent[][] {
  const runs: Sent[][] = [];
  for (const [at, sent] of statements.entries()) {
    const previous = statements[at - 1];
    if (previous && continues(previous, sent)) runs.at(-1)?.push(sent);
    else runs.push([sent]);
  }
  return runs;
}

/** What builds a schema: a script for each file in turn. */
export function buildOf(statements: Sent[]): Script[] {
  const placeOf = (sent: Sent): Place => sent.place ?? NO_PLACE;
  const writing = statements.filter(({ kind }) => kind !== 'read');
  return inRuns(writing, (a, b) => placeOf(a).file === placeOf(b).file).map((run) =>
    scriptOf(run, 'migration', placeOf),
  );
}

/** What a deploy does to the application's own tables: a script for each file's part of each transaction. */
export function deployOf(statements: Sent[], lines: ChangedLines, sharesCommit: boolean): Script[] {
  const isInChange = ({ place }: Sent): boolean => place !== undefined && lines.hasFile('head', place.file);
  const own = statements.filter((sent) => !sent.isBookkeeping && (sent.kind !== 'read' || isInChange(sent)));
  if (own.every(({ kind }) => kind === 'setting')) return [];
  const placeOf = (sent: Sent): Place => sent.likelyPlace();
  const transactions = inRuns(own, (a, b) => a.transaction === b.transaction);
  return transactions.flatMap((transaction) =>
    inRuns(transaction, (a, b) => placeOf(a).file === placeOf(b).file).map((run, at): Script => {
      const script = scriptOf(run, 'migration', placeOf);
      if (sharesCommit && transactions.length === 1 && script.transaction === 'file')
        return { ...script, transaction: 'deploy' };
      return at > 0 ? { ...script, transaction: 'previous' } : script;
    }),
  );
}
