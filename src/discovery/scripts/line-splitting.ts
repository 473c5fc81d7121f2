import { problem } from '../../schemas/new-problem.js';
import { lineFinder } from '../../sql/lines.js';
import { scanStatements } from '../../sql/split.js';
import type { Objection, Query, Script } from '../project/schema-project.js';
import type { Reading } from './tool.js';

/** A tool that ends a query at each line that ends with a semicolon, except between two markers. */
export interface LineSplitter {
  tool: string;
  /** Such as `+goose`. */
  prefix: string;
}

/** It reads a line word by word, up to one that opens a comment, and knows nothing of quotes. */
function endsWithSemicolon(line: string): boolean {
  const words = line.trim().split(/\s+/);
  const comment = words.findIndex((word) => word.startsWith('--'));
  return (comment < 0 ? words : words.slice(0, comment)).at(-1)?.endsWith(';') ?? false;
}

/** The lines at which a query ends. */
function queryEnds(sql: string, { prefix }: LineSplitter): number[] {
  const marker = new RegExp(`^\\s*--\\s*${prefix.replace('+', '\\+')}\\s+statement(begin|end)`, 'i');
  let isWrapped = false;
  return sql.split('\n').flatMap((line, at) => {
    const mark = marker.exec(line)?.[1]?.toLowerCase();
    if (mark) isWrapped = mark === 'begin';
    return !isWrapped && (mark || endsWithSemicolon(line)) ? at + 1 : [];
  });
}

/** The script with the queries that the tool makes of it, and the statements that it would cut or leave unfinished. */
function splitScript(script: Script, splitter: LineSplitter): { script: Script; objections: Objection[] } {
  const [ends, lineAt] = [queryEnds(script.sql, splitter), lineFinder(script.sql)];
  const { tool, prefix } = splitter;
  const queries = new Map<number | undefined, Query>();
  const objections: Objection[] = [];
  for (const { start, end } of scanStatements(script.sql)) {
    const line = lineAt(start);
    const queryEnd = ends.find((one) => one >= line);
    queries.set(queryEnd, { statements: (queries.get(queryEnd)?.statements ?? 0) + 1 });
    const object = (rule: string, message: string, action: string): void =>
      void objections.push({ rule, file: script.file, line, problem: problem('migration_fails', message, { action }) });
    if (queryEnd === undefined) {
      const message = `${tool} refuses this file, since it finds no end to this statement.`;
      object('unfinished', message, `End it with a semicolon, and close any \`-- ${prefix} StatementBegin\`.`);
    } else if (queryEnd < lineAt(end)) {
      const message = `${tool} cuts this statement at the semicolon on line ${queryEnd}, and the first piece fails.`;
      object('cut', message, `Put it between \`-- ${prefix} StatementBegin\` and \`-- ${prefix} StatementEnd\`.`);
    }
  }
  return { script: { ...script, queries: [...queries.values()] }, objections };
}

export function splitByLines(scripts: Script[], splitter: LineSplitter): Reading {
  const split = scripts.map((script) => splitScript(script, splitter));
  return { scripts: split.map(({ script }) => script), objections: split.flatMap(({ objections }) => objections) };
}
