import { posix } from 'node:path';
import { emptyProject, type Script } from '../../../discovery/project/schema-project.js';
import type { ChangedLines, Revision } from '../../../extract/changes/changed-lines.js';
import { planMigrations, type MigrationPlan } from '../../../migrations/plan/plan-migrations.js';
import type { RecordedRevision } from '../../../record/record-change.js';
import { roleOf } from '../../../record/statements/file-roles.js';
import type { Skipped } from '../../../schemas/report.js';
import { without } from '../../../schemas/without.js';
import { contentHash } from '../../../sql/fingerprint.js';
import { shapeOf } from '../../sources/recorded/recorded-statements.js';
import { isDdl, sentBy, withPrivateValues, type Sent } from './migration-log.js';
import { buildOf, deployOf, scriptOf } from './recorded-scripts.js';

/** A tool is known by the table in which it notes what it has run. */
const TOOLS: [string, RegExp][] = [
  ['django', /django_migrations/],
  ['alembic', /alembic_version/],
  ['rails', /ar_internal_metadata/],
  ['knex', /migrations_lock/],
  ['sequelize', /SequelizeMeta/],
  ['typeorm', /"timestamp" bigint NOT NULL, "name"/],
];

/** Unless they are told otherwise, these run all pending migrations in one transaction. */
const SHARE_A_COMMIT = ['alembic', 'knex', 'typeorm'];

export interface RecordedSchema {
  scripts: Record<Revision, Script[]>;
  plan: MigrationPlan | null;
  /** Null when it is none of those that we know. */
  tool: string | null;
  /** Whether the head's command ran this migration. */
  hasRun(file: string): boolean;
  skipped: Skipped[];
}

const NOTHING: MigrationPlan = { ...planMigrations(null, emptyProject()), isEmpty: false, appended: null };

/** The plan when the head did not just add to the base: merged migrations changed, or the schema is stated whole. */
function rebuiltPlan(before: Sent[], after: Sent[], gone: Sent[], added: Sent[], lines: ChangedLines): MigrationPlan {
  const fileOf = ({ place }: Sent, side: Revision): string | undefined => {
    if (!place || roleOf(place.file) !== 'migration' || !lines.hasFile(side, place.file)) return undefined;
    return side === 'base' ? lines.atHead(place).file : place.file;
  };
  const inFile = (all: Sent[], side: Revision, file: string | undefined): Sent[] =>
    all.filter((sent) => fileOf(sent, side) === file && !sent.isBookkeeping);
  const script = (statements: Sent[], kind: Script['kind'] = 'migration'): Script | null =>
    statements.length > 0 ? scriptOf(statements, kind, (sent) => sent.likelyPlace()) : null;
  const merged = new Set(before.flatMap((sent) => fileOf(sent, 'base') ?? []));
  const plan: MigrationPlan = { ...NOTHING, edited: [], removed: [] };
  for (const file of merged) {
    const [old, now] = [script(inFile(before, 'base', file)), script(inFile(after, 'head', file))];
    const differs = inFile(gone, 'base', file).length + inFile(added, 'head', file).length > 0;
    if (old && differs) void (now ? plan.edited.push({ before: old, after: now }) : plan.removed.push(old));
  }
  plan.pending = deployOf(
    after.filter((sent) => fileOf(sent, 'head') && !merged.has(fileOf(sent, 'head') ?? '')),
    lines,
    false,
  );
  const [old, now] = [inFile(gone, 'base', undefined), inFile(added, 'head', undefined)].map((all) =>
    script(all.filter(isDdl), 'snapshot'),
  );
  if (plan.edited.length + plan.removed.length === 0 && (old || now))
    plan.snapshots = [{ before: old ?? null, after: now ?? null }];
  return plan;
}

/** Code that goes through rows one by one does only what the rows of the recording made it do. */
function dataSteps(changed: Sent[], withheld: Set<Sent>): Skipped[] {
  const steps = changed.filter(
    (sent) => withheld.has(sent) || (sent.kind === 'read' && !sent.isBookkeeping && !sent.place?.file.endsWith('.sql')),
  );
  const detail = "This step handles rows in the migration's own code, so what it does to production's is not known.";
  const places = new Map(steps.map((sent) => [sent.likelyPlace().file, sent.likelyPlace()] as const).reverse());
  return [...places.values()].map(({ file, line }) => ({ file, line, reason: 'not_compared', detail }));
}

/** The two schemas and the migrations between them, from what the commands sent. Null when they built none. */
export async function recordedSchema(
  { base, head }: Record<Revision, RecordedRevision>,
  lines: ChangedLines,
): Promise<RecordedSchema | null> {
  const all = { base: await sentBy(base, lines, 'base'), head: await sentBy(head, lines, 'head') };
  const withheld = await withPrivateValues(all, lines);
  const [ownBase = [], after = []] = [all.base, all.head].map((side) => side.filter((sent) => !withheld.has(sent)));
  const isInChange = ({ place }: Sent): boolean => place !== undefined && lines.hasFile('head', place.file);
  // A base that could not be built is best known by the part of the head that the change left alone.
  const before = base.isMigrated ? ownBase : after.filter((sent) => !isInChange(sent));
  if (!(head.extendsBase ? before : after).some(isDdl)) return null;

  // Values such as the time differ from run to run.
  const keyOf = (sent: Sent): string => (sent.kind === 'schema' ? contentHash(sent.sql) : shapeOf(sent.sql));
  const isRoutine = (sent: Sent): boolean =>
    !isInChange(sent) && sent.kind !== 'setting' && before.some(({ sql }) => sql === sent.sql);
  const added = head.extendsBase ? after.filter((sent) => !isRoutine(sent)) : without(after, before, keyOf);
  const gone =
    head.extendsBase || !head.isMigrated
      ? []
      : without(before, after, keyOf).filter((sent) => isDdl(sent) || sent.place);
  const mergedFiles = new Set(
    before.flatMap(({ place }) => (place && roleOf(place.file) === 'migration' ? lines.atHead(place).file : [])),
  );
  const isAppended =
    head.extendsBase || (gone.length === 0 && !added.some(({ place }) => place && mergedFiles.has(place.file)));

  const notes = [...before, ...after]
    .filter(({ isBookkeeping }) => isBookkeeping)
    .map(({ sql }) => sql)
    .join('\n');
  const tool = TOOLS.find(([, sign]) => sign.test(notes))?.[0] ?? null;
  const built = buildOf(before);
  const transactions = new Set(added.map(({ transaction }) => transaction));
  const withSettings = after.filter(
    (sent) => added.includes(sent) || (sent.kind === 'setting' && transactions.has(sent.transaction)),
  );
  const pending = isAppended ? deployOf(withSettings, lines, SHARE_A_COMMIT.includes(tool ?? '')) : [];
  const appended = pending.length > 0 ? { ...NOTHING, appended: pending, pending } : null;
  return {
    scripts: { base: built, head: isAppended ? [...built, ...pending] : buildOf(after) },
    plan: isAppended ? appended : rebuiltPlan(before, after, gone, added, lines),
    tool,
    skipped: dataSteps(all.head.filter(isInChange), withheld),
    hasRun(file) {
      // One that sends no SQL shows only in the tool's notes.
      const [version = ''] = posix.parse(file).name.split(/[_-]/);
      const isNoted = after.some(
        ({ isBookkeeping, kind, sql }) => isBookkeeping && kind === 'write' && sql.includes(version),
      );
      return (
        (isNoted && /\d/.test(version)) ||
        added
          .concat(after)
          .some((sent) => (sent.place ?? (added.includes(sent) ? sent.likelyPlace() : null))?.file === file)
      );
    },
  };
}
