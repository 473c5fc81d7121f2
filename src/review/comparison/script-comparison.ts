import type { Script } from '../../discovery/project/schema-project.js';
import { type ScriptStatement, statementsOf } from '../../migrations/observe/script-statements.js';
import type { Catalog } from '../../sql/catalog.js';
import { contentHash } from '../../sql/fingerprint.js';
import { tryParse, type Node } from '../../sql/parse.js';
import { tablesOf, throughViews } from '../../sql/tables.js';
import { wordsOf } from '../../sql/words.js';
import type { Cause, Comparison } from './comparison.js';

/** Its id follows its content, so that it stays the same when lines move. */
export function scriptComparison(statement: ScriptStatement, change: Comparison['change']): Comparison {
  const { script, file = script.file, sql, line, endLine } = statement;
  const place = { id: `${file}:${contentHash(sql).slice(0, 8)}`, file, line, endLine, sql };
  return { place, change, before: null, after: null, script: { statement } };
}

/** Stands for a script as a whole, when no statement of it is at fault. */
export function wholeScript(script: Script): ScriptStatement {
  return statementsOf(script)[0] ?? { script, sql: '', tree: null, line: script.line, endLine: script.line };
}

export function inScript(script: Script | null, comparisons: Comparison[]): Comparison[] {
  return comparisons.filter((comparison) => comparison.script?.statement.script === script);
}

/** The statement of a script that best fits: one that names what the evidence quotes, then one on the same tables. */
export function likelyCause(
  comparisons: Comparison[],
  { sql, evidence }: { sql: string; evidence: string },
  catalog: Catalog,
): Comparison | undefined {
  const tablesIn = (tree: Node | null): string[] => (tree ? tablesOf(tree, catalog) : []);
  const quoted = wordsOf(evidence.match(/["`].*?["`]|\w+\.\w+/g)?.join(' ') ?? '');
  const reached = throughViews(tablesIn(tryParse(sql)), catalog).map(({ key }) => key);
  const fit = ({ sql: text, tree }: ScriptStatement): number => {
    const words = wordsOf(text);
    const removes = ['drop', 'rename'].some((word) => words.includes(word));
    const shares = tablesIn(tree).some((key) => reached.includes(key));
    return 2 * quoted.filter((word) => words.includes(word)).length + Number(shares) + Number(removes) / 2;
  };
  const fits = comparisons.map(({ script }) => (script ? fit(script.statement) : -1));
  const best = comparisons[fits.indexOf(Math.max(...fits))];
  return best?.script && best;
}

export function migrationAsCause(sql: string, scripts: Comparison[], catalog: Catalog): Cause {
  return {
    name: 'The migration',
    pointAt(evidence) {
      const { file, line } = likelyCause(scripts, { sql, evidence }, catalog)?.place ?? {};
      return file && line ? [{ file, line, note: 'the change to the schema' }] : undefined;
    },
  };
}
