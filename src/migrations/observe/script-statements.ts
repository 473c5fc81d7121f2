import { contentHash } from '../../sql/fingerprint.js';
import { lineFinder } from '../../sql/lines.js';
import type { Node } from '../../sql/parse.js';
import { splitStatements } from '../../sql/split.js';
import { originAt, type Script } from '../../discovery/project/schema-project.js';

export interface ScriptStatement {
  script: Script;
  sql: string;
  /** Null when it doesn't parse. */
  tree: Node | null;
  copyData?: string;
  /** Set in a recorded script, whose statements may come from several files. */
  file?: string;
  line: number;
  endLine: number;
}

export function statementsOf(script: Script): ScriptStatement[] {
  const lineAt = lineFinder(script.sql);
  return splitStatements(script.sql).map(({ sql, tree, copyData, start, end }) => ({
    script,
    sql,
    tree,
    copyData,
    line: script.line + lineAt(start) - 1,
    endLine: script.line + lineAt(end) - 1,
    ...originAt(script, start),
  }));
}

export function onlyIn(script: Script | null, other: Script | null): ScriptStatement[] {
  const hashes = new Set(other ? statementsOf(other).map(({ sql }) => contentHash(sql)) : []);
  return script ? statementsOf(script).filter(({ sql }) => !hashes.has(contentHash(sql))) : [];
}
