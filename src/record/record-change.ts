import { runScripts } from '../clone-provisioning/build/run-scripts.js';
import type { EngineOptions } from '../clone-provisioning/engine.js';
import { openServer } from '../clone-provisioning/engines/postgres/server/open-server.js';
import type { Script } from '../discovery/project/schema-project.js';
import type { ChangeSource } from '../extract/change-source.js';
import { replay } from './replay.js';
import { withRevision, type Fault, type Recorded, type Revision, type RevisionOptions } from './revision.js';
import { roleOf } from './statements/file-roles.js';
import type { Recording, SchemaStatement, SchemaTransaction } from './statements/recording.js';
import { factsOf } from './statements/statement-kinds.js';
import { storedOrRecorded } from './stored-recordings.js';

export interface RecordedRevision extends Recording {
  faults: Fault[];
  /** Whether `--setup` and `--migrate` succeeded. */
  isMigrated: boolean;
  /** `migrated` holds only what ran on top of the base's database. */
  extendsBase: boolean;
}

export interface RecordOptions extends RevisionOptions {
  engineOptions?: EngineOptions;
  /** The scripts that build the schema when there is no `--migrate`. */
  scripts: Record<'base' | 'head', Script[]>;
}

type Migrated = Pick<RecordedRevision, 'migrated' | 'faults' | 'isMigrated' | 'extendsBase'>;

const statementsIn = (log: SchemaTransaction[]): SchemaStatement[] => log.flatMap(({ statements }) => statements);

function isOwnDdl({ sql }: SchemaStatement): boolean {
  const { kind, isBookkeeping } = factsOf(sql);
  return kind === 'schema' && !isBookkeeping;
}

function migratedBy(commands: Recorded[], extendsBase = false): Migrated {
  return {
    migrated: commands.flatMap(({ recorder }) => recorder.schema.transactions),
    faults: commands.flatMap(({ faults }) => faults),
    isMigrated: !commands.some(({ failed }) => failed),
    extendsBase,
  };
}

async function fromEmpty(revision: Revision, setup: Recorded): Promise<Migrated> {
  return migratedBy(setup.failed ? [setup] : [setup, await revision.record('migrate')]);
}

/** A tool that has run a migration never looks at it again, so an edit to one shows only on an empty database. */
function editsMergedMigration({ changed }: ChangeSource, base: Recording): boolean {
  const merged = new Set(
    statementsIn(base.migrated).flatMap(({ frames }) => frames.slice(0, 1).map(({ file }) => file)),
  );
  return changed.some(({ path, previousPath = path, status }) => {
    const mayHaveRun = merged.has(previousPath) || previousPath.endsWith('.sql');
    return status !== 'added' && mayHaveRun && roleOf(previousPath) === 'migration';
  });
}

/** Runs the head's `--migrate` on the base's database, as a deploy would. Null when the command does not work that way. */
async function onTopOfBase(revision: Revision, base: Recording): Promise<Migrated | null> {
  if (await replay(base, revision.login)) return null;
  const result = migratedBy([await revision.record('migrate')], true);
  const earlier = statementsIn(base.migrated);
  const keepsNotes = earlier.some(({ sql }) => factsOf(sql).isBookkeeping);
  if (keepsNotes) return result;
  // With no notes of what it ran, a command either compares the database with its models, or starts from the top.
  const known = new Set(earlier.map(({ sql }) => sql));
  const sent = statementsIn(result.migrated).filter(isOwnDdl);
  return result.isMigrated && sent.length > 0 && !sent.some(({ sql }) => known.has(sql)) ? result : null;
}

async function migrateHead(revision: Revision, base: RecordedRevision, source: ChangeSource): Promise<Migrated> {
  const setup = await revision.record('setup');
  const isUntouched = !setup.failed && setup.recorder.schema.transactions.length === 0;
  if (isUntouched && base.isMigrated && base.migrated.length > 0 && !editsMergedMigration(source, base)) {
    const result = await onTopOfBase(revision, base);
    if (result) return result;
    await revision.login.reset();
  }
  return fromEmpty(revision, setup);
}

async function runOnScripts(revision: Revision, scripts: Script[]): Promise<Recorded> {
  const session = revision.login.session(revision.login.database);
  await runScripts(session, scripts, { gaps: [], ran: 0 }).finally(() => session.end());
  const run = await revision.record('run');
  if (!run.failed || !run.recorder.metExistingObject) return run;
  // These tests build the schema themselves.
  await revision.login.reset();
  return revision.record('run');
}

async function withRun(revision: Revision, migrated: Migrated, scripts: Script[]): Promise<RecordedRevision> {
  const { database, role } = revision.login;
  const buildsSchema = scripts.length > 0 && !statementsIn(migrated.migrated).some(isOwnDdl);
  const run = !migrated.isMigrated
    ? null
    : await (buildsSchema ? runOnScripts(revision, scripts) : revision.record('run'));
  return {
    ...migrated,
    names: [database, role],
    builtByRun: run?.recorder.schema.transactions ?? [],
    statements: run?.recorder.application?.statements ?? [],
    transactions: [...(run?.recorder.application?.transactions.values() ?? [])],
    faults: [...migrated.faults, ...(run?.faults ?? [])],
  };
}

/** Runs the commands on the base and then on the head, each in a checkout and on databases of its own. */
export async function recordChange(
  source: ChangeSource,
  options: RecordOptions,
): Promise<Record<'base' | 'head', RecordedRevision>> {
  const { commands, scripts } = options;
  const server = await openServer(options.engineOptions ?? {});
  try {
    const recordBase = (): Promise<RecordedRevision> =>
      withRevision(server, source.base, 'base', options, async (revision) =>
        withRun(revision, await fromEmpty(revision, await revision.record('setup')), scripts.base),
      );
    const { setup, migrate, run, folder } = commands;
    const key = [source.base.commitId, setup, migrate, run, folder, server.admin.facts.major, scripts.base];
    const base = await storedOrRecorded(key, recordBase, ({ faults }) => faults.length === 0 && Boolean(key[0]));
    const head = await withRevision(server, source.head, 'head', options, async (revision) =>
      withRun(revision, await migrateHead(revision, base, source), scripts.head),
    );
    return { base, head };
  } finally {
    await server.close();
  }
}
