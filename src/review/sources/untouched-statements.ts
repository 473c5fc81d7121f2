import { goneNames } from '../../migrations/plan/gone-names.js';
import type { Skipped } from '../../schemas/report.js';
import type { Catalog } from '../../sql/catalog.js';
import { tryParse } from '../../sql/parse.js';
import { tablesOf } from '../../sql/tables.js';
import { excuseOnHead, isBroken, tryAcross, usesRows } from '../attempts/across-schemas.js';
import type { Cause, Comparison } from '../comparison/comparison.js';
import type { StatementSource } from '../comparison/database.js';
import { likelyCause } from '../comparison/script-comparison.js';
import { changedMeaning } from './changed-meaning.js';

function migrationAsCause(sql: string, scripts: Comparison[], catalog: Catalog): Cause {
  return {
    name: 'The migration',
    pointAt(evidence) {
      const { file, line } = likelyCause(scripts, { sql, evidence }, catalog)?.place ?? {};
      return file && line ? [{ file, line, note: 'the change to the schema' }] : undefined;
    },
  };
}

/** The repository's statements that nobody edited and that name something which the schema's change reaches. */
export const untouchedStatements: StatementSource = async (context, earlier) => {
  const { base, head, schemaChange, changes } = context;
  if (!schemaChange) return { comparisons: [] };
  const { plan, differences } = schemaChange;
  const edited = new Set(changes.map(({ after }) => after?.id));
  const names = [...new Set([...differences.names, ...goneNames(plan, base.catalog)])];
  const comparisons: Comparison[] = [];
  const skipped: Skipped[] = [];
  context.options.onProgress?.('Planning the queries that the migrations reach');
  for (const statement of await context.queries('head', names)) {
    const tree = edited.has(statement.id) ? null : tryParse(statement.sql);
    if (!usesRows(tree)) continue;
    const sides = await tryAcross(statement, context);
    const { attempt } = sides.after;
    const excuse = attempt.kind === 'failed' ? excuseOnHead(attempt.error, statement.sql, head) : null;
    if (attempt.kind === 'planned' || (isBroken(sides) && !excuse)) {
      const cause = {
        ...migrationAsCause(statement.sql, earlier, base.catalog),
        meaning: changedMeaning(tree, context),
      };
      comparisons.push({ place: statement, change: 'unchanged', ...sides, cause, facts: { executed: true } });
    } else if (attempt.kind === 'failed') {
      // It may mention a changed name by chance, and a failure on the base too is not this change's.
      if (!isBroken(sides) && !tablesOf(tree, base.catalog).some((key) => differences.tables.includes(key))) continue;
      skipped.push({
        file: statement.file,
        line: statement.line,
        reason: excuse ?? (statement.guessed ? 'dynamic_sql' : 'fails_on_base'),
        detail: `It uses something that the migration changes, and can't be planned: ${attempt.error.message}`,
      });
    }
  }
  return { comparisons, skipped };
};
