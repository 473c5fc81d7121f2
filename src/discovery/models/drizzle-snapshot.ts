import { posix } from 'node:path';
import type { Model } from '../project/model.js';
import { jsonOf, objectsIn } from '../scripts/settings.js';

interface Entity {
  name?: string;
  schema?: string;
  notNull?: boolean;
  values?: string[];
  columns?: Record<string, Entity>;
  entityType?: string;
  table?: string;
}

/** Up to version 7 it nests columns in tables. Later ones list every entity in `ddl`. */
interface Snapshot {
  tables: Record<string, Entity>;
  enums: Record<string, Entity>;
  ddl: Entity[];
}

/** The schema as Drizzle last saw it in the application's code. */
export function readDrizzleSnapshot(file: string, text: string): Model {
  const snapshot = jsonOf<Snapshot>(text);
  const listed = (type: string): Entity[] => objectsIn(snapshot.ddl).filter(({ entityType }) => entityType === type);
  const placed = ({ name }: Entity): { name: string; file: string; line: number } => ({
    name: String(name),
    file,
    line: 1,
  });
  const columnsOf = ({ name, schema, columns }: Entity): Entity[] =>
    columns ? objectsIn(columns) : listed('columns').filter((one) => one.table === name && one.schema === schema);
  return {
    name: posix.basename(file),
    file,
    tables: [...objectsIn(snapshot.tables), ...listed('tables')].map((table) => ({
      ...placed(table),
      schema: table.schema || undefined,
      columns: columnsOf(table).map((column) => ({ ...placed(column), notNull: column.notNull })),
    })),
    enums: [...objectsIn(snapshot.enums), ...listed('enums')].map((one) => ({
      ...placed(one),
      values: Object.values(one.values ?? []),
    })),
  };
}
