import type { HazardContext } from '../../migrations/hazards/hazard.js';
import { AffectedQueries } from './affected-queries.js';
import { addChangedStatements, reviewBuild, reviewHistory, reviewOrder, reviewSnapshots } from './changed-scripts.js';
import type { MigrationInput, MigrationReview } from './migration-input.js';
import { PendingReview } from './review-pending.js';
import { compareCatalogs } from '../../migrations/plan/schema-changes.js';
import { snapshotCarry } from '../../migrations/plan/snapshot-carry.js';
import { ScriptFindings } from './step-finding.js';
import { tableSizes } from '../../migrations/deploy/table-sizes.js';

type Versions = Pick<HazardContext, 'engineMajor' | 'production'>;

async function versionsOf({ base, project, statistics }: MigrationInput): Promise<Versions> {
  const exported = statistics?.postgres_version;
  return {
    engineMajor: (await base.engine.version()).major,
    production: project.postgresVersion ?? (exported ? { major: exported, file: 'the statistics file' } : null),
  };
}

function versionNotes({ engineMajor, production }: Versions): string[] {
  if (!production || production.major === engineMajor) return [];
  return [
    `Migrations ran on PostgreSQL ${engineMajor}, while ${production.file} names ${production.major}. ` +
      'Set QUERYDOC_CLONE_URL to run them on your own version.',
  ];
}

/** Runs the new migrations on a clone of the base, and reviews what they did and the queries that they reach. */
export async function reviewMigrations(input: MigrationInput): Promise<MigrationReview> {
  const { plan, base, head, statistics, onProgress } = input;
  const findings = new ScriptFindings(base.catalog);
  const versions = await versionsOf(input);
  const canObserve = base.engine.dialect === 'postgres';

  onProgress?.('Running the migrations');
  const pending = canObserve && plan.pending.length > 0 ? await PendingReview.observe(input, versions) : null;
  pending?.judge(findings);
  if (!canObserve) for (const script of plan.pending) addChangedStatements(findings, null, script);
  reviewOrder(input, findings);
  reviewHistory(input, findings);
  reviewSnapshots(input, findings);
  const unbuilt = reviewBuild(input, findings, pending?.judged ?? new Set());

  onProgress?.('Planning the queries that the migrations reach');
  const changes = compareCatalogs(base.catalog, head.catalog);
  const queries = new AffectedQueries(input, changes, findings.all);
  await queries.plan();

  onProgress?.('Looking for data on which the migrations fail');
  await pending?.searchForFailures();
  const carry = pending ? (pending.carried?.map(({ sql }) => sql) ?? null) : canObserve ? snapshotCarry(plan) : null;
  await queries.compare(carry);
  onProgress?.('Timing the queries that the migrations reach');
  await queries.time(pending?.context.sizeOf ?? tableSizes(base, statistics, []));
  onProgress?.('Trying safe ways to migrate');
  await pending?.adviseSafeWays();

  const unread = plan.unread.map(({ file, line, reason }) => ({ file, line, reason: 'schema_gap', detail: reason }));
  return {
    findings: [...findings.all, ...queries.findings],
    skipped: [...unread, ...(pending?.skipped ?? []), ...unbuilt, ...queries.skipped],
    notes: canObserve ? versionNotes(versions) : [],
    affectedTables: changes.tables,
    carry,
  };
}
