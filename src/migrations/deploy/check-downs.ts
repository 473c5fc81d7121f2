import { gapBehind } from '../../clone-provisioning/build/gap-behind.js';
import type { Clone, SqlError } from '../../clone-provisioning/engine.js';
import { plainLexemes } from '../../sql/tokens.js';
import {
  compareSchemas,
  describeSchema,
  type SchemaDescription,
  type SchemaDifference,
} from '../observe/describe-schema.js';
import { Observer } from '../observe/observer.js';
import { statementsOf } from '../observe/script-statements.js';
import { transactionsOf } from '../observe/transactions.js';
import type { Script } from '../../discovery/project/schema-project.js';
import { withTransaction } from '../../discovery/scripts/transaction-rules.js';
import type { Problem } from '../../schemas/finding.js';
import { engineWords } from '../hazards/engine-words.js';
import { wordList } from '../../schemas/name-list.js';
import { problem } from '../../schemas/new-problem.js';
import type { Deploy } from './observe-migrations.js';

export type DownFault = { script: Script } & (
  { error: SqlError } | { difference: SchemaDifference } | { unchecked: string }
);

/** Each needs the whole schema described twice, and a change may bring a project's entire history. */
export const MAX_DOWNS = 20;

async function runDown(clone: Clone, { base, gaps }: Deploy, script: Script, sql: string): Promise<DownFault | null> {
  const observer = await Observer.watch(clone, base.catalog, {
    // Only the schema is judged, so rows that stand in the way are removed.
    rowsAreGenerated: true,
    excuses: ({ error, statement }) => error.isCloneLimit || gapBehind(error, statement.sql, gaps) !== null,
  });
  // A down file has its own way to leave the transaction, which we don't keep.
  const mode = plainLexemes(sql).includes('concurrently') || script.transaction === 'statement' ? 'statement' : 'file';
  const down = withTransaction({ ...script, sql }, mode);
  const steps = await observer.run(transactionsOf([[down, statementsOf(down)]]));
  const { outcome, error } = steps.find((step) => step.outcome !== 'ran') ?? {};
  if (!error) return null;
  const isOurs = outcome === 'excused' || error.hitLimit || error.blamesRows;
  return isOurs ? { script, unchecked: `It could not be run on the clone (${error.code}).` } : { script, error };
}

/** Undoes the migrations from the last, for as long as each has a down. What one leaves behind is not blamed on the next. */
export async function checkDowns(
  clone: Clone,
  deploy: Deploy,
  schemasBefore: Map<Script, SchemaDescription>,
): Promise<DownFault[]> {
  const faults: DownFault[] = [];
  const known = new Set<string>();
  const isNew = (name: string): boolean => !known.has(name);
  let inTheWay: Script | undefined;
  for (const script of [...deploy.scripts.keys()].reverse().filter(({ kind }) => kind === 'migration')) {
    const wanted = schemasBefore.get(script);
    if (!script.down) inTheWay ??= script;
    else if (inTheWay || !wanted) {
      const why = inTheWay ? `${inTheWay.file} could not be undone first.` : `Only the last ${MAX_DOWNS} are.`;
      return [...faults, { script, unchecked: why }];
    } else {
      const failure = await runDown(clone, deploy, script, script.down.sql);
      if (failure) {
        faults.push(failure);
        inTheWay = script;
        continue;
      }
      const { missing = [], extra = [], changed = [] } = compareSchemas(wanted, await describeSchema(clone)) ?? {};
      const difference = { missing: missing.filter(isNew), extra: extra.filter(isNew), changed: changed.filter(isNew) };
      const names = Object.values(difference).flat();
      if (names.length > 0) faults.push({ script, difference });
      for (const name of names) known.add(name);
    }
  }
  return faults;
}

/** Such as "the column `orders.total`". A table stands for its own columns and constraints. */
function objectList(names: string[]): string {
  const tables = names.filter((name) => name.startsWith('table ')).map((name) => name.slice('table '.length));
  const isPart = (name: string): boolean =>
    tables.some((table) => name.startsWith(`column ${table}.`) || name.endsWith(` on ${table}`));
  return wordList(names.filter((name) => !isPart(name)).map((name) => name.replace(/^(\w+) (.*)$/s, 'the $1 `$2`')));
}

export function downProblem(fault: Exclude<DownFault, { unchecked: string }>): Problem {
  const { down, file, line } = fault.script;
  const related = down && down.file !== file ? [{ file: down.file, line, note: 'the down migration' }] : undefined;
  if ('error' in fault) {
    const { words, ...evidence } = engineWords(fault.error);
    return problem('down_incomplete', `The down migration fails. ${words}`, {
      ...evidence,
      action: 'Fix the down migration.',
      related,
    });
  }
  const { missing, extra, changed } = fault.difference;
  const sentences = [
    'The down migration does not restore the schema.',
    extra.length > 0 && `It leaves ${objectList(extra)}.`,
    missing.length > 0 && `It does not bring back ${objectList(missing)}.`,
    changed.length > 0 && `It leaves another definition of ${objectList(changed)}.`,
  ];
  const action = 'Undo these in the down migration too.';
  return problem('down_incomplete', sentences.filter(Boolean).join(' '), { action, related });
}
