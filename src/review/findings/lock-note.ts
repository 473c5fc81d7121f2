import type { StatementClass } from '../../schemas/finding.js';
import { uniqueKeys, type Catalog } from '../../sql/catalog.js';
import { hasLockingClause, writesIn } from '../../sql/classify.js';
import type { Node } from '../../sql/parse.js';
import { resolve } from '../../sql/scope.js';
import { as, conjuncts, findAll, lastName, withoutCasts } from '../../sql/walk.js';

/** Which unique key of the write's target is fixed to one value by its WHERE, if any. */
function pinnedKey(write: Node, where: Node, catalog: Catalog): 'primary key' | 'unique key' | null {
  const { scopes, bindings } = resolve(write, catalog);
  const target = scopes[0]?.sources[0];
  const pinned = conjuncts(where).flatMap((term) => {
    const { kind, name, lexpr, rexpr } = as(term, 'A_Expr') ?? {};
    if (kind !== 'AEXPR_OP' || lastName(name) !== '=' || findAll([lexpr, rexpr], 'ColumnRef').length !== 1) return [];
    const ref = as(withoutCasts(lexpr), 'ColumnRef') ?? as(withoutCasts(rexpr), 'ColumnRef');
    const binding = ref && bindings.get(ref);
    return binding && binding.source === target ? [binding.column] : [];
  });
  const covers = (columns: (string | null)[]): boolean =>
    columns.every((column) => column !== null && pinned.includes(column));
  if (!target?.table) return null;
  if (target.table.indexes.some((index) => index.primary && covers(index.columns))) return 'primary key';
  return uniqueKeys(target.table).some(covers) ? 'unique key' : null;
}

function writeNote(write: Node, catalog: Catalog | undefined): string {
  const insert = as(write, 'InsertStmt');
  if (insert) {
    const upserts = insert.onConflictClause?.action === 'ONCONFLICT_UPDATE';
    return upserts ? 'locks the rows it inserts, and any it conflicts with' : 'locks only the rows it inserts';
  }
  if ('MergeStmt' in write) return 'locks every row that it updates or deletes';
  const verb = 'DeleteStmt' in write ? 'delete' : 'update';
  const where = (as(write, 'DeleteStmt') ?? as(write, 'UpdateStmt'))?.whereClause;
  if (!where) return `${verb} with no WHERE: locks every row of the table`;
  const key = catalog && pinnedKey(write, where, catalog);
  return key ? `point ${verb} on ${key}` : `${verb} by filter: locks every matching row until commit`;
}

/** What a statement locks, as far as its text and the keys show. A migration's note is observed instead. */
export function lockNote(tree: Node | null, statementClass: StatementClass, catalog?: Catalog): string {
  const writes = tree ? writesIn(tree) : [];
  if (writes.length > 0) return [...new Set(writes.map((write) => writeNote(write, catalog)))].join('; ');
  if (statementClass !== 'SELECT') return 'locks not known: they were not observed';
  return tree && hasLockingClause(tree)
    ? 'locking read: holds row locks until commit'
    : 'read only: takes no row locks';
}
