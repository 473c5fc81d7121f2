import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { discoverProjects } from '../../src/discovery/discover.js';
import type { FileTree } from '../../src/extract/change-source.js';
import type { AccessEvidence } from '../../src/schemas/finding.js';
import { locate } from '../../test/support/programs.js';

const MARK = '=====';

export function psql(url: string, input: string): { stdout: string; stderr: string } {
  const { bin, env } = locate('initdb');
  return spawnSync(join(bin, 'psql'), ['-XqAt', url], { input, env, encoding: 'utf8' });
}

/** The scripts of a revision as they were written, after what their platform sets up. */
export async function schemaOf(tree: FileTree): Promise<string> {
  const [project] = await discoverProjects(tree);
  return [...(project?.prelude ?? []), ...(project?.scripts.map(({ sql }) => sql) ?? [])].join(';\n');
}

/** What each probe gives on one schema, or null where it fails. Even the roles are rolled back. */
function answers(url: string, schema: string, entries: AccessEvidence[]): (string | null)[] {
  const trials = entries.map(
    ({ setup_sql, probe_sql }) => `SAVEPOINT empty;\n\\set ON_ERROR_STOP on\n${setup_sql}\n\\set ON_ERROR_STOP off
      \\echo ${MARK}\n${probe_sql}\n\\echo :ERROR\nROLLBACK TO empty;`,
  );
  const { stdout, stderr } = psql(url, `\\set ON_ERROR_STOP on\nBEGIN;\n${schema};\n${trials.join('\n')}\nROLLBACK;`);
  const parts = stdout.split(MARK).slice(1);
  if (parts.length < entries.length) throw new Error(`psql stopped: ${stderr}`);
  return parts.map((part) => (part.trim().endsWith('true') ? null : part.trim().split('\n').sort().join('\n')));
}

/** The entries that plain psql does not bear out, with real roles, on the superuser's server at `url`. */
export async function unconfirmed(url: string, source: Record<'base' | 'head', FileTree>, all: AccessEvidence[]) {
  // A session never forgets that a setting was made, so callers with none go first.
  const entries = all.toSorted((a, b) => Object.keys(a.identity).length - Object.keys(b.identity).length);
  if (entries.length === 0) return [];
  const [before, after] = [await schemaOf(source.base), await schemaOf(source.head)].map((schema) =>
    answers(url, schema, entries),
  );
  const fails = (outcome: string): boolean => outcome === 'refused' || outcome === 'error';
  return entries.filter((entry, at) => {
    const [was, is] = [before?.[at], after?.[at]];
    return was === is || fails(entry.before) !== (was === null) || fails(entry.after) !== (is === null);
  });
}
