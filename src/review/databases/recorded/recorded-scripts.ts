import type { Script } from '../../../discovery/project/schema-project.js';
import type { ChangedLines } from '../../../extract/changes/changed-lines.js';
import { NO_PLACE, type Sent } from './migration-log.js';
import type { Place } from './place-statements.js';

/** One script that runs these statements in the transactions that they were sent in. */
export function scriptOf(statements: Sent[], kind: Script['kind'], placeOf: (sent: Sent) => Place): Script {
  const isOneBlock = statements.every(({ transaction }) => transaction.isBlock && transaction === statements[0]?.transaction);
  const pieces = statements.flatMap((sent, at) => {
    const { transaction } = sent;
    const isEdge = (next: Sent | undefined): boolean => !isOneBlock && transaction.isBlock && next?.transaction !== transaction;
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

/** A script for each file in turn or, if it `isDeploy`, for each transaction. */
export function scriptsOf(statements: Sent[], isDeploy: boolean): Script[] {
  const placeOf = (sent: Sent): Place => (isDeploy ? sent.likelyPlace() : (sent.place ?? NO_PLACE));
  const runs: Sent[][] = [];
  for (const [at, sent] of statements.entries()) {
    const previous = statements[at - 1];
    const continues = previous && (isDeploy ? previous.transaction === sent.transaction : placeOf(previous).file === placeOf(sent).file);
    if (continues) runs.at(-1)?.push(sent);
    else runs.push([sent]);
  }
  return runs.map((run) => scriptOf(run, 'migration', placeOf));
}

/** What a deploy does to the application's own tables. */
export function deployOf(statements: Sent[], lines: ChangedLines): Script[] {
  const isInChange = ({ place }: Sent): boolean => place !== undefined && lines.hasFile('head', place.file);
  const own = statements.filter((sent) => !sent.isBookkeeping && (sent.kind !== 'read' || isInChange(sent)));
  return own.some(({ kind }) => kind !== 'setting') ? scriptsOf(own, true) : [];
}

