import type { Clone } from '../../clone-provisioning/engine.js';
import { wordsOf } from '../../sql/words.js';
import { findAlteredValue } from '../observe/altered-value.js';
import { digestColumns, type ColumnDigest } from '../observe/column-digests.js';
import type { ObservedStep } from '../observe/observer.js';
import type { WatchedTable } from '../observe/sample.js';
import type { ScriptStatement } from '../observe/script-statements.js';
import type { Node } from '../../sql/parse.js';
import { as, findAll, withoutCasts } from '../../sql/walk.js';
import type { ValueEvidence } from '../hazards/hazard.js';

/** A USING clause that computes something says what the author wants; a bare cast may lose more than they expect. */
function conversionStyle(tree: Node | null, column: string): 'implicit' | 'cast' | 'computed' {
  const command = findAll(tree, 'AlterTableCmd').find(
    ({ subtype, name }) => subtype === 'AT_AlterColumnType' && name === column,
  );
  const using = as(command?.def, 'ColumnDef')?.raw_default;
  if (!using || 'ColumnRef' in using) return 'implicit';
  return as(withoutCasts(using), 'ColumnRef') ? 'cast' : 'computed';
}

async function alteredValues(
  clone: Clone,
  watched: WatchedTable[],
  steps: ObservedStep[],
): Promise<ValueEvidence['altered']> {
  const altered: ValueEvidence['altered'] = new Map();
  for (const { statement, effect } of steps) {
    for (const { table: key, name, before, after } of effect?.columns ?? []) {
      const { table } = watched.find((one) => one.table.key === key) ?? {};
      const style = conversionStyle(statement.tree, before.name);
      if (!table || !after || style === 'computed' || table.partitionOf || effect?.rewrites.length === 0) continue;
      const value = await findAlteredValue(clone, {
        column: name,
        from: before.type,
        to: after.type,
        explicit: style === 'cast',
        checks: table.checks.map(({ expression }) => expression),
      });
      if (value) altered.set(`${key}.${name}`, value);
    }
  }
  return altered;
}

function copiedColumns(before: ColumnDigest[], after: ColumnDigest[], watched: WatchedTable[]): Set<string> {
  const holders = (list: ColumnDigest[], digest: string): number => list.filter((one) => one.digest === digest).length;
  const kept = before.filter(({ digest }) => holders(after, digest) >= holders(before, digest));
  return new Set(kept.map(({ oid, column }) => `${watched.find((one) => one.oid === oid)?.table.key}.${column}`));
}

/** Call it before the migrations, and call what it gives after them, to learn what became of the stored values. */
export async function watchValues(
  clone: Clone,
  watched: WatchedTable[],
  statements: ScriptStatement[],
): Promise<(steps: ObservedStep[]) => Promise<ValueEvidence>> {
  const words = [...new Set(statements.flatMap(({ sql }) => wordsOf(sql)))];
  const says = (...any: string[]): boolean => any.some((word) => words.includes(word));
  const mayMoveValues = says('drop', 'truncate', 'delete') && says('update', 'select');
  const before = mayMoveValues ? await digestColumns(clone, words) : [];
  return async (steps) => {
    const after = mayMoveValues ? await digestColumns(clone, words) : [];
    return { copied: copiedColumns(before, after, watched), altered: await alteredValues(clone, watched, steps) };
  };
}
