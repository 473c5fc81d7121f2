import type { SqlError } from '../../clone-provisioning/engine.js';
import { tryParse } from '../../sql/parse.js';
import { SpanFinder } from '../../sql/spans.js';
import { applyEdits, type TextEdit } from '../../sql/text-edits.js';
import { findAll } from '../../sql/walk.js';
import { tokensOf } from '../../sql/words.js';
import type { PreparedSide, PreparedPair } from './prepare-pair.js';
import { spelling } from '../../sql/spelling.js';

const MAX_ROWS = 150;
const MARK = 'a recursive query did not end';

export function isRunaway(error: SqlError): boolean {
  return error.reveal().includes(MARK);
}

function guarded(sql: string): string {
  if (!tokensOf([sql]).includes('recursive')) return sql;
  const spans = new SpanFinder(sql);
  const edits = findAll(tryParse(sql), 'CommonTableExpr').flatMap((cte): TextEdit[] => {
    const read = findAll(cte.ctequery, 'RangeVar').map(({ relname }) => relname);
    const followsRows = read.includes(cte.ctename) && read.some((name) => name !== cte.ctename);
    if (!followsRows || cte.cycle_clause || cte.search_clause) return [];
    const { start, end } = spans.cteBody(cte);
    const [name] = spans.tokensIn({ start: cte.location ?? 0, end: start });
    if (!name) return [];
    const check = `SELECT CASE WHEN count(*) < ${MAX_ROWS} THEN '1' ELSE '${MARK} ' || count(*) END FROM first_rows`;
    const tail = `\n), first_rows AS (SELECT * FROM ${name.text} LIMIT ${MAX_ROWS})
      SELECT * FROM first_rows WHERE ${spelling().integerOrError(`(${check})`)} = 1`;
    return [
      {
        start,
        end: start,
        text: `WITH RECURSIVE ${sql.slice(name.start, start)}`,
      },
      { start: end, end, text: tail },
    ];
  });
  return applyEdits(sql, edits);
}

/** Made-up rows may form a circle, on which a recursive query never ends. This pair raises an error there instead. */
export function guardRecursion(pair: PreparedPair): PreparedPair {
  const guard = (side: PreparedSide): PreparedSide => ({
    ...side,
    sql: guarded(side.sql),
    tieBreaks: side.tieBreaks.map(guarded),
  });
  return { ...pair, before: guard(pair.before), after: guard(pair.after) };
}
