import type { IndexStmt } from 'libpg-query';
import type { Effect } from '../observe/effect.js';
import type { ObservedStep } from '../observe/observer.js';
import { findTable, tableByKey, type Catalog } from '../../sql/catalog.js';
import { tokenize } from '../../sql/parse.js';
import { as } from '../../sql/walk.js';
import { addColumn } from './add-column.js';
import { actionsOf, alter, defaultName, textOf, type Action } from './alter-table.js';
import { changeType } from './change-type.js';
import { concurrently } from './concurrently.js';
import { addConstraint, setNotNull, validatedLater } from './constraints.js';
import { alone, together, type Part } from './part.js';

export interface Catalogs {
  base: Catalog;
  head: Catalog;
}

/** A partitioned table takes no concurrent build, but its index adopts those that the partitions have already. */
function createIndex(sql: string, { relation, unique }: IndexStmt, effect: Effect, catalog: Catalog): Part[] {
  if (findTable(catalog, relation?.relname ?? '', relation?.schemaname)?.kind !== 'partitioned')
    return [alone(concurrently(sql))];
  const after = tokenize(sql).filter(({ start }) => start >= (relation?.location ?? 0));
  const definition = sql.slice(after[relation?.schemaname ? 3 : 1]?.start);
  const build = ({ table }: { table: string }): Part =>
    alone(
      `CREATE ${unique ? 'UNIQUE ' : ''}INDEX CONCURRENTLY ON ${tableByKey(catalog, table)?.sqlName} ${definition}`,
    );
  return [...effect.indexesBuilt.map(build), together(sql)];
}

/** With a CHECK that proves its bounds, and with its indexes built, a partition is attached unread. */
function attachPartition(action: Action, effect: Effect, { base, head }: Catalogs): Part[] | null {
  const { relname = '', schemaname } = as(action.command.def, 'PartitionCmd')?.name ?? {};
  const [table, attached] = [findTable(base, relname, schemaname), findTable(head, relname, schemaname)];
  const bounds = attached?.partitionOf?.constraint;
  if (!table || !bounds) return null;
  const partition = { ...action, table, target: table.sqlName };
  const check = defaultName(partition, 'bounds');
  const indexes = attached.indexes.filter(({ name }) => effect.indexesBuilt.some(({ index }) => index === name));
  return [
    ...validatedLater(partition, check, `CHECK (${bounds})`),
    ...indexes.map(({ definition }) => alone(concurrently(definition))),
    together(alter(action, textOf(action)), alter(partition, `DROP CONSTRAINT ${check}`)),
  ];
}

function proposeAction(action: Action, effect: Effect, catalogs: Catalogs): Part[] | null {
  const { subtype, name = '', def } = action.command;
  const constraint = as(def, 'Constraint');
  if (subtype === 'AT_AddConstraint' && constraint)
    return addConstraint(action, constraint, textOf(action, constraint.location));
  if (subtype === 'AT_SetNotNull') return setNotNull(action, name);
  if (subtype === 'AT_AddColumn') return addColumn(action, effect.rewrites.length > 0);
  if (subtype === 'AT_AlterColumnType') return changeType(action, effect);
  return subtype === 'AT_AttachPartition' ? attachPartition(action, effect, catalogs) : null;
}

/** Steps that may reach the same schema without the hazard. It is only a guess until it has been run. */
export function propose({ statement: { sql, tree }, effect }: ObservedStep, catalogs: Catalogs): Part[] | null {
  if (!tree || !effect) return null;
  if ('IndexStmt' in tree) return createIndex(sql, tree.IndexStmt, effect, catalogs.base);
  if ('ReindexStmt' in tree) return [alone(concurrently(sql))];
  if ('RefreshMatViewStmt' in tree) return [{ ...together(concurrently(sql)), scans: true }];
  const actions = actionsOf(sql, tree, catalogs.base) ?? [];
  const proposals = actions.map((action) => proposeAction(action, effect, catalogs));
  if (proposals.every((parts) => !parts)) return null;
  return actions.flatMap((action, i) => proposals[i] ?? together(alter(action, textOf(action))));
}
