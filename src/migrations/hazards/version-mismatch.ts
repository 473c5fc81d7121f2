import type { ObservedStep } from '../observe/observer.js';
import { findTable } from '../../sql/catalog.js';
import { as, findAll } from '../../sql/walk.js';
import { problem } from '../../schemas/new-problem.js';
import type { Hazard, HazardContext } from './hazard.js';
import { featureBetween } from './version-features.js';

/** Work that the engine was spared and an older version is not. */
function olderWork(
  { statement: { tree }, effect }: ObservedStep,
  context: HazardContext,
  major: number,
): string | null {
  const { relation } = as(tree, 'AlterTableStmt') ?? {};
  const table = findTable(context.catalog, relation?.relname ?? '', relation?.schemaname);
  if (!table || !effect || effect.rewrites.length > 0) return null;
  const commands = findAll(tree, 'AlterTableCmd');
  const addsDefault = findAll(tree, 'Constraint').some(({ contype }) => contype === 'CONSTR_DEFAULT');
  if (major < 11 && addsDefault) return `rewrites \`${table.key}\` to add a column with a default`;
  if (major >= 12) return null;
  const zoned = (type = ''): boolean => type.endsWith('with time zone');
  if (effect.columns.some(({ before, after }) => after && zoned(before.type) !== zoned(after.type)))
    return `rewrites \`${table.key}\` to change between timestamp and timestamptz`;
  const isNullable = (name?: string): boolean => table.columns.some((one) => one.name === name && !one.notNull);
  const setsNotNull = commands.some(({ subtype, name }) => subtype === 'AT_SetNotNull' && isNullable(name));
  return setsNotNull && effect.scans.length === 0 ? `scans \`${table.key}\` even though a CHECK proves NOT NULL` : null;
}

/** The statement passed on the engine, but the repository's older PostgreSQL rejects it or runs it differently. */
export const versionMismatch: Hazard = (step, context) => {
  const { production, engineMajor, catalog } = context;
  if (step.outcome !== 'ran' || !production || production.major >= engineMajor) return [];
  const { major, file } = production;
  const feature = featureBetween(
    { statement: step.statement, inBlock: step.transaction.isBlock, catalog },
    major,
    engineMajor,
  );
  const work = olderWork(step, context, major);
  if (!feature && !work) return [];
  const verdict = feature
    ? `PostgreSQL ${major} rejects this: ${feature.what} needs ${feature.since}.`
    : `PostgreSQL ${major} ${work}, and blocks reads and writes meanwhile.`;
  return [
    problem('version_mismatch', `${verdict} \`${file}\` names ${major}, and the clone ran ${engineMajor}.`, {
      action: `Write it for ${major}, or set \`postgres_version\` in the config if production is newer.`,
    }),
  ];
};
