import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Witness } from '../../schemas/rows.js';
import type { Ownership } from './ownership.js';
import { lacksPrivilege, type Outcome, type Status } from './session.js';
import type { StoredRow } from './stored-rows.js';
import type { Question } from './targets.js';
import { Belonging, type Caller, type Mentions, type Whose } from './whose.js';

/** What a caller can newly do with a row. To `add` one is to insert it, or to leave it so by an update. */
export interface Gain {
  kind: 'gain';
  how: 'read' | 'change' | 'add';
  whose: Whose;
  /** Null when a result can't be traced to a row. */
  row: StoredRow | null;
  /** All the rows that hold the value read, when it came through a view or a routine. */
  holders?: { value: string; rows: StoredRow[] };
}

/** A caller no longer gets through: a policy holds them back, a privilege is lacking, or the statement fails. */
export interface Loss {
  kind: 'loss';
  cause: 'policy' | 'privilege' | 'error';
  error?: SqlError;
}

/** One change of access, with what shows it. */
export interface AccessDifference {
  question: Question;
  change: Gain | Loss;
  before: Status;
  after: Status;
  /** False for a caller who has not said who they are, where the schema expects callers to. */
  hasIdentity: boolean;
  settings: Record<string, string>;
  witness: Witness;
  probeSql: string;
}

interface Judging {
  caller: Caller;
  ownership: Ownership;
  mentions: Mentions;
}

const WHOSE: Whose[] = ['own', 'published', 'privileged', 'nobody', 'others'];

/** Higher for more harm. Anyone may read or add a row that is nobody's, but not change one. */
export function harmOf({ how, whose }: Gain): number {
  if (whose === 'others') return how === 'read' ? 3 : 4;
  return whose === 'nobody' && how === 'change' ? 2 : WHOSE.indexOf(whose) / WHOSE.length;
}

/** What the head let the caller do and the base did not, the most harmful first. */
export function gainsBetween(base: Outcome, head: Outcome, { caller, ownership, mentions }: Judging): Gain[] {
  const seen = head.seen.filter(({ id }) => !base.seen.some((one) => one.id === id));
  const changed = head.changed.filter(({ id }) => !base.changed.some((one) => one.id === id));
  const written = head.written.filter(
    (row) => !base.written.some((one) => one.table.table.key === row.table.table.key),
  );
  if (seen.length + changed.length + written.length === 0)
    return head.status === 'allowed' && base.status === 'refused' && head.written.length === 0
      ? [{ kind: 'gain', how: 'read', whose: 'nobody', row: null }]
      : [];

  const among = (rows: StoredRow[]): Belonging => new Belonging(rows, caller, ownership, mentions);
  const loaded = among(head.stored);
  const left = among([...head.stored.filter((row) => !head.changed.includes(row)), ...head.written]);
  // A routine that records the caller's part in something may also update that thing, as a like does its count.
  const withAdded = among([
    ...head.stored,
    ...head.written.filter((row) => !head.changed.some(({ id }) => id === row.id)),
  ]);
  const mildest = (rows: StoredRow[]): Whose =>
    WHOSE.find((whose) => rows.some((row) => loaded.whose(row, true) === whose)) ?? 'own';
  const isCallers = (row: StoredRow): boolean =>
    head.written.some((one) => one.table !== row.table && withAdded.whose(one, false) === 'own');
  const gains: Gain[] = [
    ...seen.map(({ rows, value }): Gain => {
      const holders = value === undefined ? undefined : { value, rows };
      return { kind: 'gain', how: 'read', whose: mildest(rows), row: rows[0] ?? null, holders };
    }),
    ...changed.map((row): Gain => ({
      kind: 'gain',
      how: 'change',
      whose: (isCallers(row) ? withAdded : loaded).whose(row, false),
      row,
    })),
    ...written.map((row): Gain => {
      const whose = left.whose(row, false);
      const isSpared = whose === 'others' && among([...head.stored, row]).whose(row, false) === 'privileged';
      return { kind: 'gain', how: 'add', whose: isSpared ? 'privileged' : whose, row };
    }),
  ];
  return gains.sort((a, b) => harmOf(b) - harmOf(a));
}

/** What the base let the caller do and the head does not. A policy that recurses fails for all, whatever came before. */
export function lossBetween(base: Outcome, head: Outcome): Loss | null {
  const { error } = head;
  if (error?.is('recursion')) return base.error?.is('recursion') ? null : { kind: 'loss', cause: 'error', error };
  if (base.status !== 'allowed') return null;
  if (head.status === 'error') return { kind: 'loss', cause: 'error', error };
  if (lacksPrivilege(error)) return { kind: 'loss', cause: 'privilege', error };
  const ids = ({ seen, changed }: Outcome): string[] =>
    [...seen.filter(({ value }) => !value), ...changed].map(({ id }) => id);
  const isNarrower = head.status !== 'allowed' || ids(base).some((id) => !ids(head).includes(id));
  return isNarrower ? { kind: 'loss', cause: 'policy' } : null;
}
