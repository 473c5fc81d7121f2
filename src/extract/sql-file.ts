import { lineFinder } from '../sql/lines.js';
import { numberPlaceholders } from '../sql/placeholders.js';
import { scanStatements, splitStatements } from '../sql/split.js';
import { directiveReader } from './directives.js';
import type { Extractor } from './extractors.js';
import type { Statement } from './statement.js';

const NAME = /^[ \t]*(?:--\s*(?:name\s*:|:name\s)|\/\*\s*@name\s)\s*([\p{L}\w.-]+)/gimu;

export const extractSqlFile: Extractor = async ({ path, text }) => {
  const [lineOf, directives] = [lineFinder(text), directiveReader(text)];
  const marks = [
    { index: 0, name: null as string | null },
    ...[...text.matchAll(NAME)].map((m) => ({ index: m.index, name: m[1] ?? null })),
  ];
  const statements = marks.flatMap(({ index, name }, i) =>
    [...scanStatements(text.slice(index, marks[i + 1]?.index))].map((piece): Statement => {
      const [start, end] = [index + piece.start, index + piece.end];
      const { sql, paramNames, restore } = numberPlaceholders(piece.sql);
      const error = splitStatements(sql)[0]?.error;
      const [line, endLine] = [lineOf(start), lineOf(end)];
      return {
        id: `${path}:${name ?? ''}`,
        file: path,
        name,
        line,
        endLine,
        sql,
        paramNames,
        variants: [],
        guessed: false,
        dialect: 'postgres',
        directives: directives(line, endLine),
        syntaxError: error ? { message: error.message, line: line + lineFinder(sql)(error.offset) - 1 } : null,
        embed(edited) {
          const restored = restore(edited);
          return (
            restored &&
            text.slice(text.lastIndexOf('\n', start) + 1, start) + restored + (/.*/.exec(text.slice(end))?.[0] ?? '')
          );
        },
      };
    }),
  );
  return { statements, skipped: [] };
};
