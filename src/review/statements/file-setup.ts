import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { FileTree } from '../../extract/change-source.js';
import { extractFile } from '../../extract/extract-file.js';
import { readText } from '../../extract/read-text.js';
import type { Statement } from '../../extract/statement.js';
import { classify } from '../../sql/classify.js';
import { tokenize, tryParse } from '../../sql/parse.js';
import { applyEdits } from '../../sql/text-edits.js';
import { as } from '../../sql/walk.js';
import { tryStatement, type Outcome } from './try-statement.js';
import type { StatementContext } from './subject.js';

/** Errors that say an object is missing or is there already, which earlier statements of a script can cure. */
const OBJECT_ERRORS = ['42P01', '42703', '42883', '42704', '3F000', '42P07', '42710', '42701', '42723'];

/** A temporary table would not outlive the session that builds the template. */
function madeLasting(sql: string): string {
  const tokens = tokenize(sql).filter(({ kind }) => kind === 'keyword');
  const words = tokens.map(({ text }) => text.toLowerCase());
  const temporary = words.findIndex(
    (word, i) => word.startsWith('temp') && ['create', 'into'].includes(words[i - 1] ?? ''),
  );
  if (temporary < 0) return sql;
  const onCommit = words.findIndex((word, i) => word === 'on' && words[i + 1] === 'commit' && words[i + 2] === 'drop');
  const dropped = [
    ...tokens.slice(temporary, temporary + 1),
    ...(onCommit < 0 ? [] : tokens.slice(onCommit, onCommit + 3)),
  ];
  return applyEdits(
    sql,
    dropped.map(({ start, end }) => ({ start, end, text: '' })),
  );
}

function isSetup({ sql }: Statement): boolean {
  const tree = tryParse(sql);
  return (
    tree !== null &&
    (classify(tree) === 'DDL' || 'DoStmt' in tree || as(tree, 'VariableSetStmt')?.name === 'search_path')
  );
}

async function withSetup(
  testbed: Testbed,
  tree: FileTree,
  statement: Statement,
  context: StatementContext,
): Promise<Testbed | null> {
  const text = (await readText(tree, statement.file)) ?? '';
  const { statements } = await extractFile(statement.file, text, { variables: context.config.variables });
  const isScript = /sql$/i.test(statement.file) && statement.name === null;
  const isCreate = ({ sql }: Statement): boolean =>
    tokenize(sql)
      .find(({ kind }) => kind !== 'comment')
      ?.text.toLowerCase() === 'create';
  // Only a script runs from top to bottom. Elsewhere any CREATE may have run first.
  const setup = statements.filter(isSetup).filter((other) => {
    if (isScript) return other.line < statement.line || (other.line === statement.line && other.id < statement.id);
    return other.sql !== statement.sql && isCreate(other);
  });
  if (setup.length === 0) return null;
  const sql = setup.map((other) => madeLasting(other.sql)).join('\n;\n');
  const { file } = statement;
  return testbed.migrate([{ file, id: file, kind: 'snapshot', sql, line: 1, transaction: 'statement', down: null }]);
}

/** Tries a statement on its revision's schema, and then after the DDL of its own file, such as a temporary table. */
export async function tryInFile(
  statement: Statement,
  side: 'base' | 'head',
  context: StatementContext,
): Promise<{ outcome: Outcome; testbed: Testbed }> {
  const testbed = context[side];
  const outcome = await tryStatement(testbed, statement.sql, context.statistics);
  const mayNeedSetup = outcome.kind === 'failed' && OBJECT_ERRORS.includes(outcome.error.code);
  const prepared = mayNeedSetup && (await withSetup(testbed, context.source[side], statement, context));
  return prepared ? { outcome: await tryStatement(prepared, statement.sql), testbed: prepared } : { outcome, testbed };
}
