import { posix } from 'node:path';
import type { Script } from '../../../discovery/project/schema-project.js';
import type { ChangedLines, Revision } from '../../../extract/changes/changed-lines.js';
import type { MigrationPlan } from '../../../migrations/plan/plan-migrations.js';
import type { RecordedRevision } from '../../../record/record-change.js';
import { roleOf } from '../../../record/statements/file-roles.js';
import type { SchemaTransaction } from '../../../record/statements/recording.js';
import { factsOf, type StatementFacts } from '../../../record/statements/statement-kinds.js';
import { without } from '../../../schemas/without.js';
import { contentHash } from '../../../sql/fingerprint.js';
import { shapeOf } from '../../sources/recorded/recorded-statements.js';
import { StatementPlaces, type Place } from './place-statements.js';

/** Stands for the file of a statement that no file can be found for. */
const NO_PLACE: Place = { file: '(migrate)', line: 1, endLine: 1 };
/** A tool is known by the table in which it notes what it has run. */
const TOOLS: [string, RegExp][] = [
  ['django', /django_migrations/],
  ['alembic', /alembic_version/],
  ['rails', /ar_internal_metadata/],
  ['knex', /migrations_lock/],
  ['sequelize', /SequelizeMeta/],
  ['typeorm', /"timestamp" bigint NOT NULL, "name"/],
];

interface Sent extends StatementFacts {
  sql: string;
  transaction: SchemaTransaction;
  /** Where it is known to come from. */
  place: Place | undefined;
  likelyPlace(): Place;
}

export interface RecordedSchema {
  scripts: Record<Revision, Script[]>;
  plan: MigrationPlan | null;
  /** Null when it is none of those that we know. */
  tool: string | null;
  /** Whether the head's command ran this migration. */
  hasRun(file: string): boolean;
}

const isDdl = ({ kind, isBookkeeping }: Sent): boolean => kind === 'schema' && !isBookkeeping;
const actsOnServer = ({ sql }: Sent): boolean => /^(create|drop|alter|comment\s+on)\s+database\b/i.test(sql);

/** The log of the database that got the most DDL. Of what failed, only what ended the command counts. */
function logOf({ migrated, builtByRun, isMigrated, extendsBase }: RecordedRevision): SchemaTransaction[] {
  const all = extendsBase || migrated.length > 0 ? migrated : builtByRun;
  const weights = new Map<string, number>();
  for (const { database, statements } of all)
    weights.set(database, (weights.get(database) ?? 0) + statements.filter(({ sql }) => /^(create|alter)\s(?!database)/i.test(sql)).length + statements.length / 1e6);
  const [main] = [...weights].sort((a, b) => b[1] - a[1])[0] ?? [];
  const log = all.filter(({ database }) => database === main);
  const fatal = isMigrated ? undefined : log.findLast(({ failed, statements }) => failed && !factsOf(statements.at(-1)?.sql ?? '').isBookkeeping);
  return log.filter((transaction) => !transaction.failed || transaction === fatal);
}

async function sentBy(recording: RecordedRevision, lines: ChangedLines, side: Revision): Promise<Sent[]> {
  const places = await StatementPlaces.read(lines, side);
  const all: Sent[] = [];
  for (const transaction of logOf(recording))
    for (const statement of transaction.statements) {
      const rows = statement.copied === undefined ? '' : `;\n${Buffer.from(statement.copied, 'base64').toString()}\\.`;
      const place = await places.exact(statement);
      const likelyPlace = (): Place => place ?? places.likely(statement) ?? NO_PLACE;
      all.push({ ...factsOf(statement.sql), sql: statement.sql + rows, transaction, place, likelyPlace });
    }
  return all.filter((sent) => !actsOnServer(sent));
}

/** One script that runs these statements in the transactions that they were sent in. */
function scriptOf(statements: Sent[], kind: Script['kind'], placeOf: (sent: Sent) => Place): Script {
  const pieces = statements.flatMap((sent, at) => {
    const { transaction } = sent;
    const opens = transaction.isBlock && statements[at - 1]?.transaction !== transaction;
    const closes = transaction.isBlock && statements[at + 1]?.transaction !== transaction;
    const place = placeOf(sent);
    return [...(opens ? ['BEGIN'] : []), sent.sql, ...(closes ? ['COMMIT'] : [])].map((sql) => ({ sql, place }));
  });
  const { file, line } = pieces[0]?.place ?? NO_PLACE;
  const sql = pieces.map((piece) => (piece.sql.endsWith('\\.') ? piece.sql : `${piece.sql}\n;`)).join('\n');
  return { file, id: file, kind, sql, line, transaction: 'statement', down: null, places: pieces.map(({ place }) => place) };
}

/** A script for each file in turn. A transaction that spans several files stays whole if it `isDeploy`. */
function scriptsOf(statements: Sent[], isDeploy: boolean): Script[] {
  const placeOf = (sent: Sent): Place => (isDeploy ? sent.likelyPlace() : (sent.place ?? NO_PLACE));
  const runs: Sent[][] = [];
  for (const [at, sent] of statements.entries()) {
    const previous = statements[at - 1];
    const continues = previous && (placeOf(previous).file === placeOf(sent).file || (isDeploy && previous.transaction === sent.transaction));
    if (continues) runs.at(-1)?.push(sent);
    else runs.push([sent]);
  }
  return runs.map((run) => scriptOf(run, 'migration', placeOf));
}

/** What a deploy does to the application's own tables. */
function deployOf(statements: Sent[], lines: ChangedLines): Script[] {
  const isInChange = ({ place }: Sent): boolean => place !== undefined && lines.hasFile('head', place.file);
  const own = statements.filter((sent) => !sent.isBookkeeping && (sent.kind !== 'read' || isInChange(sent)));
  return own.some(({ kind }) => kind !== 'setting') ? scriptsOf(own, true) : [];
}

const NOTHING: MigrationPlan = { isEmpty: false, appended: null, pending: [], prelude: [], edited: [], removed: [], outOfOrder: [], snapshots: [], unread: [] };

/** The plan when the head did not just add to the base: merged migrations changed, or the schema is stated whole. */
function rebuiltPlan(before: Sent[], after: Sent[], gone: Sent[], added: Sent[], lines: ChangedLines): MigrationPlan {
  const fileOf = ({ place }: Sent, side: Revision): string | undefined => {
    if (!place || roleOf(place.file) !== 'migration' || !lines.hasFile(side, place.file)) return undefined;
    return side === 'base' ? lines.atHead(place).file : place.file;
  };
  const inFile = (all: Sent[], side: Revision, file: string | undefined): Sent[] => all.filter((sent) => fileOf(sent, side) === file && !sent.isBookkeeping);
  const script = (statements: Sent[], kind: Script['kind'] = 'migration'): Script | null =>
    statements.length > 0 ? scriptOf(statements, kind, (sent) => sent.likelyPlace()) : null;
  const merged = new Set(before.flatMap((sent) => fileOf(sent, 'base') ?? []));
  const plan: MigrationPlan = { ...NOTHING, edited: [], removed: [] };
  for (const file of merged) {
    const [old, now] = [script(inFile(before, 'base', file)), script(inFile(after, 'head', file))];
    const differs = inFile(gone, 'base', file).length + inFile(added, 'head', file).length > 0;
    if (old && differs) void (now ? plan.edited.push({ before: old, after: now }) : plan.removed.push(old));
  }
  plan.pending = deployOf(after.filter((sent) => fileOf(sent, 'head') && !merged.has(fileOf(sent, 'head') ?? '')), lines);
  const [old, now] = [inFile(gone, 'base', undefined), inFile(added, 'head', undefined)].map((all) => script(all.filter(isDdl), 'snapshot'));
  if (plan.edited.length + plan.removed.length === 0 && (old || now)) plan.snapshots = [{ before: old ?? null, after: now ?? null }];
  return plan;
}

/** The two schemas and the migrations between them, from what the commands sent. Null when they built none. */
export async function recordedSchema({ base, head }: Record<Revision, RecordedRevision>, lines: ChangedLines): Promise<RecordedSchema | null> {
  const after = await sentBy(head, lines, 'head');
  const isInChange = ({ place }: Sent): boolean => place !== undefined && lines.hasFile('head', place.file);
  // A base that could not be built is best known by the part of the head that the change left alone.
  const before = base.isMigrated ? await sentBy(base, lines, 'base') : after.filter((sent) => !isInChange(sent));
  if (!(head.extendsBase ? before : after).some(isDdl)) return null;

  // Values such as the time differ from run to run.
  const keyOf = (sent: Sent): string => (sent.kind === 'schema' ? contentHash(sent.sql) : shapeOf(sent.sql));
  const buildsOf = (all: Sent[]): Script[] => scriptsOf(all.filter(({ kind }) => kind !== 'read'), false);
  const isRoutine = (sent: Sent): boolean => !isInChange(sent) && sent.kind !== 'setting' && before.some(({ sql }) => sql === sent.sql);
  const added = head.extendsBase ? after.filter((sent) => !isRoutine(sent)) : without(after, before, keyOf);
  const gone = head.extendsBase || !head.isMigrated ? [] : without(before, after, keyOf).filter((sent) => isDdl(sent) || sent.place);
  const mergedFiles = new Set(before.flatMap(({ place }) => (place && roleOf(place.file) === 'migration' ? lines.atHead(place).file : [])));
  const isAppended = head.extendsBase || (gone.length === 0 && !added.some(({ place }) => place && mergedFiles.has(place.file)));

  const built = buildsOf(before);
  const transactions = new Set(added.map(({ transaction }) => transaction));
  const withSettings = after.filter((sent) => added.includes(sent) || (sent.kind === 'setting' && transactions.has(sent.transaction)));
  const pending = isAppended ? deployOf(withSettings, lines) : [];
  const appended = pending.length > 0 ? { ...NOTHING, appended: pending, pending } : null;
  const notes = [...before, ...after].filter(({ isBookkeeping }) => isBookkeeping).map(({ sql }) => sql).join('\n');
  return {
    scripts: { base: built, head: isAppended ? [...built, ...pending] : buildsOf(after) },
    plan: isAppended ? appended : rebuiltPlan(before, after, gone, added, lines),
    tool: TOOLS.find(([, sign]) => sign.test(notes))?.[0] ?? null,
    hasRun(file) {
      // One that sends no SQL shows only in the tool's notes.
      const [version = ''] = posix.parse(file).name.split(/[_-]/);
      const isNoted = after.some(({ isBookkeeping, kind, sql }) => isBookkeeping && kind === 'write' && sql.includes(version));
      return (isNoted && /\d/.test(version)) || added.concat(after).some((sent) => (sent.place ?? (added.includes(sent) ? sent.likelyPlace() : null))?.file === file);
    },
  };
}
