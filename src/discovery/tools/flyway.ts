import { posix } from 'node:path';
import { problem } from '../../schemas/new-problem.js';
import { lineFinder } from '../../sql/lines.js';
import { scanStatements } from '../../sql/split.js';
import { openingOf } from '../../sql/words.js';
import type { Objection, Script } from '../project/schema-project.js';
import type { Repository } from '../scripts/repository.js';
import { settingsNear } from '../scripts/settings.js';
import type { Tool } from '../scripts/tool.js';
import { ONE_QUERY, refusesTransaction } from '../scripts/transaction-rules.js';

const NAME = /^(?:([VUB])(\d+(?:[._]\d+)*)|R)(?:__(.*))?\.\w+$/;
const SETTINGS_FILE =
  /(^|\/)([^/]*flyway[^/]*\.(conf|toml|properties|ya?ml|java|kt|scala|sh)|application[^/]*\.(properties|ya?ml|conf)|pom\.xml|build\.gradle(\.kts)?|(docker-)?compose[^/]*\.ya?ml|Dockerfile|Makefile)$/i;
/** A setting's value, as properties, YAML, TOML, XML, a flag and a call each write it. */
const isSet = (settings: string, name: string, value: string): boolean =>
  new RegExp(`${name}["']?\\s*(?:[:=>(,]|to)\\s*["']?${value}`, 'im').test(settings);

const MIXED = problem(
  'migration_fails',
  'Flyway refuses this file, since this statement cannot run in a transaction and others in the file can.',
  { action: "Move it to a file of its own, or set Flyway's `mixed` to true." },
);
const HANGS = problem(
  'migration_fails',
  'This waits for ever under Flyway, whose own lock keeps a transaction open. No setting in the repository turns that off.',
  { severity: 'warning', action: 'Set `flyway.postgresql.transactional.lock=false`, unless your deploy does.' },
);

interface Entry {
  file: string;
  /** V, U, B or R. */
  prefix: string;
  version: string;
  title: string;
}

export function flywayName(file: string): Entry | null {
  const match = NAME.exec(posix.basename(file));
  if (!match) return null;
  const [, prefix = 'R', version = '', title = ''] = match;
  return { file, prefix, version: version.replaceAll('_', '.'), title: title.replaceAll('_', ' ') };
}

/** Versions compare part by part as numbers. Repeatable scripts come last, by title. */
export function flywayOrder(a: Entry, b: Entry): number {
  if (a.prefix === 'R' || b.prefix === 'R') {
    return Number(a.prefix === 'R') - Number(b.prefix === 'R') || (a.title < b.title ? -1 : 1);
  }
  const [left, right] = [a.version.split('.'), b.version.split('.')];
  for (let at = 0; at < Math.max(left.length, right.length); at++) {
    const difference = BigInt(left[at] ?? 0) - BigInt(right[at] ?? 0);
    if (difference !== 0n) return Number(difference);
  }
  return 0;
}

export function flywaySettings(repository: Repository, root: string): Promise<string> {
  return settingsNear(repository, root, SETTINGS_FILE);
}

function leavesTransaction(settings: string): boolean {
  return isSet(settings, 'execute[-_]?In[-_]?Transaction', 'false');
}

/** Only from 9.1 on is its lock a transaction's. */
function locksInTransaction(settings: string): boolean {
  const isOld = /flyway[\w./-]*(?::|>|<\/artifactId>\s*<version>)v?([3-8]|9\.0)\.\d/i.test(settings);
  return !isOld && !isSet(settings, 'transactional[-_.]?lock', 'false');
}

/** A file's `own` settings may take it out of the transaction, and it may then mix statements. */
function objectionsTo({ file, sql }: Pick<Script, 'file' | 'sql'>, settings: string, own: string): Objection[] {
  const pieces = [...scanStatements(sql)];
  const outside = pieces.filter((piece) => refusesTransaction(piece.sql));
  const waiting = outside.find(
    (piece) => openingOf(piece.sql, 1)[0] !== 'drop' && openingOf(piece.sql).includes('concurrently'),
  );
  const place = (start: number): Pick<Objection, 'file' | 'line'> => ({ file, line: lineFinder(sql)(start) });
  if (outside[0] && outside.length < pieces.length && !isSet(settings, 'mixed', 'true') && !leavesTransaction(own))
    return [{ rule: 'mixed', ...place(outside[0].start), problem: MIXED }];
  return waiting && locksInTransaction(settings) ? [{ rule: 'hangs', ...place(waiting.start), problem: HANGS }] : [];
}

/** `V1.2__title.sql`, with `U` for undo, `B` for a baseline and `R__` for what is run again when it changes. */
export const flyway: Tool = {
  name: 'flyway',
  traits: { summed: (sql) => sql.replace(/[\r\n]/g, '') },
  recognises: ({ files }) => files.some((file) => file.includes('__') && flywayName(file)),
  async read({ repository, root, files }) {
    const settings = await flywaySettings(repository, root);
    const around = isSet(settings, '(flyway[._]group|^\\s*group)', 'true') ? 'deploy' : 'file';
    const entries = files.flatMap((file) => flywayName(file) ?? []).sort(flywayOrder);
    await repository.readAll(entries.map(({ file }) => file));
    const baseline = entries.findLast(({ prefix }) => prefix === 'B');
    const [scripts, objections]: [Script[], Objection[]] = [[], []];
    for (const entry of entries.filter((one) => one === baseline || 'VR'.includes(one.prefix))) {
      const { file, prefix, version, title } = entry;
      const [sql, own] = await Promise.all([repository.read(file), repository.read(`${file}.conf`)]);
      const undo = entries.find((other) => other.prefix === 'U' && other.version === version);
      const isOutside = leavesTransaction(own) || leavesTransaction(settings) || refusesTransaction(sql);
      scripts.push({
        file,
        id: prefix === 'V' ? version : `${prefix}:${version || title}`,
        kind: prefix === 'V' ? 'migration' : prefix === 'R' ? 'repeatable' : 'snapshot',
        sql,
        line: 1,
        // It checks the title too.
        recordedAs: `${version.replace(/\b0+(?=\d)/g, '')} ${title}`,
        // After a file's own COMMIT, its driver begins again.
        ...(isOutside ? { transaction: 'statement' } : { transaction: around, queries: ONE_QUERY }),
        down: undo ? { file: undo.file, sql: await repository.read(undo.file) } : null,
        ...(baseline && prefix === 'V' && flywayOrder(entry, baseline) <= 0 && { inSnapshot: true }),
      });
      if (isOutside) objections.push(...objectionsTo({ file, sql }, settings, own));
    }
    return { scripts, objections };
  },
};
