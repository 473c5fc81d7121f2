import type { Effect } from '../../migrations/observe/effect.js';
import { lockName } from '../../migrations/observe/locks.js';
import type { ObservedStep } from '../../migrations/observe/observer.js';
import type { ScriptStatement } from '../../migrations/observe/script-statements.js';
import type { Finding } from '../../schemas/finding.js';
import type { Catalog } from '../../sql/catalog.js';
import { contentHash } from '../../sql/fingerprint.js';
import { describeWork } from '../../migrations/hazards/blocking-migration.js';
import { wordList } from '../../schemas/name-list.js';
import { newFinding } from '../new-finding.js';

/** Makes findings whose ids follow a statement's content, so that they stay the same when lines move. */
export class ScriptFindings {
  readonly all: Finding[] = [];
  private readonly seen = new Map<string, number>();

  constructor(private readonly catalog: Catalog) {}

  add({ script: { file }, sql, line, endLine }: ScriptStatement, change: Finding['change']): Finding {
    const id = `${file}:${contentHash(sql).slice(0, 8)}`;
    const count = (this.seen.get(id) ?? 0) + 1;
    this.seen.set(id, count);
    const finding = newFinding(
      { id: count > 1 ? `${id}-${count}` : id, file, line, endLine, sql },
      change,
      this.catalog,
    );
    this.all.push(finding);
    return finding;
  }
}

function lockNote(effect: Effect): string {
  const locks = Object.entries(effect.locks).map(([table, mode]) => `${lockName(mode)} on ${table}`);
  const work = wordList(describeWork(effect)).replaceAll('`', '') || 'no scan or rewrite';
  if (!effect.locksSeen)
    return `runs outside a transaction${locks.length ? `, under ${wordList(locks)}` : ''}; ${work}`;
  if (locks.length === 0) return 'locks no existing table';
  const changesZone = effect.columns.some(({ before, after }) =>
    [before.type, after?.type ?? '']
      .sort()
      .join()
      .match(/^timestamp.* with time zone,timestamp.* without time zone$/),
  );
  const zone = changesZone && effect.rewrites.length === 0 ? ' (under UTC; any other session time zone rewrites)' : '';
  return `holds ${wordList(locks)}; ${work}${zone}`;
}

/** Writes what was observed into a statement's finding. */
export function recordStep(finding: Finding, { effect, error }: ObservedStep): void {
  if (!effect) return;
  finding.executed = !error?.hitLimit;
  finding.lock_note = error?.hitLimit ? 'locks not known: it did not finish' : lockNote(effect);
  finding.migration = {
    locks: effect.locks,
    rewrites: effect.rewrites,
    scans: effect.scans,
    indexes_built: effect.indexesBuilt.map(({ index }) => index),
    rows_touched: effect.rowsTouched,
  };
}
