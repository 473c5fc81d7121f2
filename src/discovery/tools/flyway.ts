import { posix } from 'node:path';
import type { Script } from '../project/schema-project.js';
import type { Tool } from '../scripts/tool.js';
import { whenPossible } from '../scripts/transaction-rules.js';

const NAME = /^(?:([VUB])(\d+(?:[._]\d+)*)|R)(?:__(.*))?\.\w+$/;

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

/** `V1.2__title.sql`, with `U` for undo, `B` for a baseline and `R__` for what is run again when it changes. */
export const flyway: Tool = {
  name: 'flyway',
  recognises: ({ files }) => files.some((file) => file.includes('__') && flywayName(file)),
  async read({ repository, files }) {
    const entries = files.flatMap((file) => flywayName(file) ?? []).sort(flywayOrder);
    await repository.readAll(entries.map(({ file }) => file));
    const baseline = entries.findLast(({ prefix }) => prefix === 'B');
    const scripts: Script[] = [];
    for (const entry of entries.filter((one) => one === baseline || 'VR'.includes(one.prefix))) {
      const { file, prefix, version, title } = entry;
      const [sql, settings] = await Promise.all([repository.read(file), repository.read(`${file}.conf`)]);
      const undo = entries.find((other) => other.prefix === 'U' && other.version === version);
      scripts.push({
        file,
        id: prefix === 'V' ? version : `${prefix}:${version || title}`,
        kind: prefix === 'V' ? 'migration' : prefix === 'R' ? 'repeatable' : 'snapshot',
        sql,
        line: 1,
        transaction: /executeInTransaction\s*=\s*false/.test(settings) ? 'statement' : whenPossible(sql),
        down: undo ? { file: undo.file, sql: await repository.read(undo.file) } : null,
        ...(baseline && prefix === 'V' && flywayOrder(entry, baseline) <= 0 && { inSnapshot: true }),
      });
    }
    return { scripts };
  },
};
