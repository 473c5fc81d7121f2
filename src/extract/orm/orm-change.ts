import type { Skipped } from '../../schemas/report.js';

export type OrmKind = 'call' | 'model' | 'migration';

export interface Lines {
  line: number;
  endLine: number;
}

export interface OrmPlace extends Lines {
  file: string;
  /** The function around a call. A query that is built in steps is sent from another of its lines. */
  within: Lines | null;
}

/** ORM code that a change adds, edits or removes. */
export type OrmChange = { orm: string; kind: OrmKind } & (
  { before: OrmPlace | null; after: OrmPlace } | { before: OrmPlace; after: null }
);

export function skippedOrmCode({ orm, kind, before, after }: OrmChange): Skipped {
  const { file, line } = after ?? before;
  const what = after ? `${before ? 'changed' : 'is new'}, and was not run` : 'was removed, and its effect is not known';
  return { file, line, reason: 'orm_code', detail: `This ${orm} ${kind} ${what}.` };
}
