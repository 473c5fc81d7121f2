import type { WatchedTable } from '../observe/sample.js';
import { statisticsOf } from '../../clone-provisioning/statistics/statistics-of.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Statistics } from '../../schemas/statistics.js';
import { tableByKey } from '../../sql/catalog.js';
import { SMALL_ROWS } from '../hazards/blocking.js';
import type { HazardContext, TableSize } from '../hazards/hazard.js';

/** Production's sizes by table key, from statistics or the user's data, whichever has more rows. */
export function tableSizes(
  base: Testbed,
  statistics: Statistics | null,
  watched: WatchedTable[],
): HazardContext['sizeOf'] {
  const recorded = (key: string): number | null => {
    const table = tableByKey(base.catalog, key);
    if (!table || !statistics) return null;
    // Production often has other partitions than the scripts make.
    return statisticsOf(statistics, table)?.rows ?? (table.partitionOf ? recorded(table.partitionOf.parent) : null);
  };
  return (key): TableSize | null => {
    const rows = recorded(key);
    const loaded = base.hasUserData ? (watched.find(({ table }) => table.key === key)?.rows ?? 0) : 0;
    if (rows !== null && (rows >= loaded || loaded < SMALL_ROWS)) return { rows, source: 'statistics' };
    return loaded > 0 ? { rows: loaded, source: 'data' } : null;
  };
}
