import type { Statistics, TableStatistics } from '../../schemas/statistics.js';
import type { Table } from '../../sql/catalog.js';

/** Production may keep its tables in another schema than the clone, so a name that only one table has is enough. */
export function statisticsOf(statistics: Statistics, table: Table): TableStatistics | undefined {
  const named = statistics.tables.filter(({ name }) => name === table.name);
  const isDefault = table.key === table.name;
  return (
    named.find(({ schema }) => schema === table.schema) ?? (isDefault && named.length === 1 ? named[0] : undefined)
  );
}
