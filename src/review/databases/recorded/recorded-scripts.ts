import type { Script } from '../../../discovery/project/schema-project.js';
import type { ChangedLines } from '../../../extract/changes/changed-lines.js';
import { NO_PLACE, type Sent } from './migration-log.js';
import type { Place } from './place-statements.js';

/** One script that runs these statements in the transactions that they were sent in. */
export function scriptOf(statements: Sent[], kind: Script['kind'], placeOf: (sent: Sent) => Place): Script {
  const pieces = statements.flatMap((sent, at) => {
    const { transaction } = sent;
    const opens = transaction.isBlock && statements[at - 1]?.transaction !== transaction;
    const closes = transaction.isBlock && statements[at + 1]?.transaction !== transaction;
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
  return { file, id: file, kind, sql, line, transaction: 'statement', down: null, origins };
}

/** A script for each file in turn. A transaction that spans several files stays whole if it `isDeploy`. */
export function scriptsOf(statements: Sent[], isDeploy: boolean): Script[] {
  const placeOf = (sent: Sent): Place => (isDeploy ? sent.likelyPlace() : (sent.place ?? NO_PLACE));
  const runs: Sent[][] = [];
  for (const [at, sent] of statements.entries()) {
    const previous = statements[at - 1];
    const continues = previous && (placeOf(previous).file === placeOf(sent).file || (isDeploy && previous.transaction === sent.transaction));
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

