import { nameList } from '../../../schemas/name-list.js';
import { problem } from '../../../schemas/new-problem.js';
import { tableByKey } from '../../../sql/catalog.js';
import { throughViews } from '../../../sql/tables.js';
import { plainLexemes } from '../../../sql/tokens.js';
import type { JointCheck } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';
import { statementAbout } from '../../sources/definitions/subject.js';

/** A view loses a column, or goes with a CASCADE that does not name it. Its readers may be out of sight, as an API's are. */
export const lostViews: JointCheck = {
  doing: 'Reading',
  appliesTo: ({ script }, { schemaChange }) =>
    script !== undefined && schemaChange?.observed?.observation.passed !== false,
  runAll(comparisons, { base, head }) {
    const isCascade = ({ place }: Comparison): boolean =>
      ['drop', 'cascade'].every((word) => plainLexemes(place.sql).includes(word));
    return base.catalog.tables.flatMap(({ key, name, definition, columns }) => {
      if (!definition || head.gaps.length > base.gaps.length) return [];
      const now = tableByKey(head.catalog, key);
      const lost = columns.flatMap((column) =>
        now?.columns.some((one) => one.name === column.name) ? [] : column.name,
      );
      const named = lost.length > 0 ? statementAbout([name], comparisons) : undefined;
      const read = throughViews([key], base.catalog).map((table) => table.name);
      const cascades = comparisons.filter(isCascade);
      const comparison = now ? named : lost.length > 0 && !named && (statementAbout(read, cascades) ?? cascades[0]);
      if (!comparison) return [];
      const message = now
        ? `The view \`${key}\` loses ${nameList(lost)}.`
        : `This also drops the view \`${key}\`, which it does not name.`;
      const action = 'Check that no client reads it, or keep it until none does.';
      return {
        comparison,
        result: { problems: [problem('columns_differ', message, { severity: 'warning', action })] },
      };
    });
  },
};
