import { type Catalog, type Table, tableByKey, uniqueKeys } from '../../../sql/catalog.js';
import { type Node, tryParse } from '../../../sql/parse.js';
import { conditionsOf, predicatesOf } from '../../../sql/predicates.js';
import { definitionsReached, tablesReached } from '../../../sql/reach.js';
import { type Origin, resolve } from '../../../sql/scope.js';
import { as, findAll, lastName, withoutCasts } from '../../../sql/walk.js';
import type { Side } from '../../comparison/comparison.js';
import type { Database } from '../../comparison/database.js';

/** These say whose a row is wherever they stand. */
const SURE_NAME = /^(tenant|org|organi[sz]ation|workspace|owner|realm)(_?(id|key|uuid|slug))?$/i;
/** These may as well be a plain reference, so the repository's queries decide. */
const LIKELY_NAME =
  /^((account|company|team|project|site|shop|store|merchant|instance|user|customer|member|author|creator)_?(id|key|uuid)|(created|owned)_?by(_?id)?)$/i;
/** A reference that this many tables have to one parent runs through the schema as a tenant key does. */
const WIDESPREAD = 3;

const nameOf = ({ table, column }: Origin): string => `${table}.${column}`;

/** The columns that a statement holds equal to something from outside: a parameter, or a setting of the session. */
function pinnedColumns(tree: Node, catalog: Catalog): string[] {
  return [tree, ...definitionsReached(tree, catalog)].flatMap((root) => {
    const { scopes, bindings } = resolve(root, catalog);
    const isOutside = (value: Node | undefined): boolean =>
      findAll(value, 'ColumnRef').every((ref) => !bindings.has(ref)) &&
      (['ParamRef', 'FuncCall', 'ColumnRef'] as const).some((type) => findAll(value, type).length > 0);
    return scopes.flatMap(conditionsOf).flatMap((condition) => {
      const { name, lexpr, rexpr } = as(condition, 'A_Expr') ?? {};
      const pinned = (column: Node | undefined, value: Node | undefined): string[] => {
        const ref = as(withoutCasts(column), 'ColumnRef');
        return ref && isOutside(value) ? (bindings.get(ref)?.origins.map(nameOf) ?? []) : [];
      };
      return lastName(name) === '=' ? [...pinned(lexpr, rexpr), ...pinned(rexpr, lexpr)] : [];
    });
  });
}

/** In `WHERE id = $1 AND clinic_id = $2` the second test finds nothing. It is there to keep others out. */
function guardsKey(pinned: string[], table: Table, column: string): boolean {
  const isPinned = (name: string): boolean => pinned.includes(`${table.key}.${name}`);
  return isPinned(column) && uniqueKeys(table).some((key) => !key.includes(column) && key.every(isPinned));
}

async function isTenantKey(table: Table, column: string, own: string[], database: Database): Promise<boolean> {
  const { catalog } = database.base;
  const refersBy = ({ foreignKeys }: Table): boolean => foreignKeys.some(({ columns }) => columns.includes(column));
  const isLikely = LIKELY_NAME.test(column);
  const isReference = refersBy(table) || /.(_id|Id)$/.test(column);
  if ((!isLikely && !isReference) || uniqueKeys(table).some((key) => key.join() === column)) return false;
  if (guardsKey(own, table, column)) return true;

  const uses = (await database.queries('base', [table.name])).flatMap(({ sql }) => {
    const tree = tryParse(sql);
    return tree && !('InsertStmt' in tree) && tablesReached(tree, catalog).includes(table)
      ? [pinnedColumns(tree, catalog)]
      : [];
  });
  if (uses.some((pinned) => guardsKey(pinned, table, column))) return true;
  const filtered = uses.filter((pinned) => pinned.includes(`${table.key}.${column}`)).length;
  const sharing = catalog.tables.filter(({ columns }) => columns.some(({ name }) => name === column));
  return (isLikely || sharing.length >= WIDESPREAD) && filtered >= 2 && filtered * 2 > uses.length;
}

/** The tenant and owner keys that the old statement filters by, as `table.column`. */
export async function inferTenantKeys(before: Side, database: Database): Promise<string[]> {
  const { catalog } = before.testbed;
  const tree = tryParse(before.statement.sql);
  if (!tree) return [];
  const compared = [tree, ...definitionsReached(tree, catalog)].flatMap(
    (root) => predicatesOf(root, catalog).equalityKeys,
  );
  const pinned = pinnedColumns(tree, catalog);
  const keys: string[] = [];
  for (const name of new Set(compared)) {
    const column = name.slice(name.lastIndexOf('.') + 1);
    const table = tableByKey(catalog, name.slice(0, -column.length - 1));
    if (!table) continue;
    if (SURE_NAME.test(column) || (pinned.includes(name) && (await isTenantKey(table, column, pinned, database))))
      keys.push(name);
  }
  return keys;
}
