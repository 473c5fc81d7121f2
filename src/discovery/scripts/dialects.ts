import type { FileTree } from '../../extract/change-source.js';
import { DEFAULT_DIALECT } from '../../sql/dialect.js';
import { dialectInName, dialectInSyntax, type AnyDialect, DIALECTS, SIGNS } from '../../sql/dialects/recognise.js';
import { projectDialect } from '../../extract/changes/project-dialect.js';
import { mentions } from '../../sql/phrases.js';
import { bareCode } from '../../sql/tokens.js';
import { splitStatements } from '../../sql/split.js';

/** The dialect that a path speaks of, also within a longer word such as `storesqlite`. */
export function dialectOfPath(path: string): AnyDialect | undefined {
  return dialectInName(path.replace(/sqlite|mysql/gi, ' $& ')) ?? undefined;
}

/** The dialect of a provider or engine in a tool's config. */
export function dialectNamed(name: string): AnyDialect | undefined {
  return dialectOfPath(name.replace('cockroachdb', DEFAULT_DIALECT));
}

/** Enough of a script to tell its dialect, without the blank lines that slow the search down. */
function openingLines(sql: string): string {
  return sql.slice(0, 50_000).replace(/\n\s+/g, '\n');
}

/** The first script that creates a table decides, so that a foreign word in a later one is only a mistake. */
function firstScript(texts: string[]): string {
  return texts.find((text) => mentions(text, 'create table')) ?? texts[0] ?? '';
}

/** The dialect whose own syntax the scripts show. */
export function dialectOfScripts(texts: string[]): AnyDialect | undefined {
  const first = firstScript(texts);
  const shown = dialectInSyntax(openingLines(first)) ?? undefined;
  return shown && SIGNS[shown].hasWeakSyntax && splitStatements(first).every(({ tree }) => tree) ? undefined : shown;
}

/** For scripts that show no syntax of their own. A Go or Rust program has to list the driver that it uses. */
export async function likelyDialect(tree: FileTree, root: string, texts: string[]): Promise<AnyDialect | undefined> {
  if (texts.some((text) => dialectInSyntax(openingLines(text)) === DEFAULT_DIALECT)) return undefined;
  const code = bareCode(openingLines(firstScript(texts)));
  const byHabit = DIALECTS.find((dialect) => SIGNS[dialect].habits?.test(code));
  return byHabit ?? (await projectDialect(tree, `${root}/any.rs`)) ?? projectDialect(tree, `${root}/any.go`);
}
