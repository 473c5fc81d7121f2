import { tableByKey, type Catalog } from '../../../sql/catalog.js';
import { canonicalTree } from '../../../sql/fingerprint.js';
import { tryParse } from '../../../sql/parse.js';
import { relationKey } from '../../../sql/scope.js';
import { as } from '../../../sql/walk.js';

/**
 * Whether one UPDATE stores a whole object and the other only some of its fields, in the same rows. Which fields the
 * code had changed does not show in the SQL.
 */
export function isWholeRowAndPart(texts: [string, string], catalog: Catalog): boolean {
  const updates = texts.flatMap((sql) => as(tryParse(sql), 'UpdateStmt') ?? []);
  const [part, whole] = updates.sort((a, b) => (a.targetList?.length ?? 0) - (b.targetList?.length ?? 0));
  if (!part || !whole?.relation || part.targetList?.length === whole.targetList?.length) return false;
  const [picks, picksToo] = updates.map(({ whereClause }) => canonicalTree(whereClause).replace(/"number":\d+/g, ''));
  const { columns = [], indexes = [] } = tableByKey(catalog, relationKey(whole.relation, catalog)) ?? {};
  const stored = whole.targetList?.map((target) => as(target, 'ResTarget')?.name) ?? [];
  const key = indexes.find(({ primary }) => primary)?.columns ?? [];
  return picks === picksToo && columns.every(({ name }) => stored.includes(name) || key.includes(name));
}
