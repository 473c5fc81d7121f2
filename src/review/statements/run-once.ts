import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import type { Catalog } from '../../sql/catalog.js';
import { sampleParams } from '../../verify/sample-params.js';

/** Runs a statement with parameters taken from the clone's rows, undoes it, and gives its error. */
export async function runOnce(
  clone: Clone,
  catalog: Catalog,
  sql: string,
  timeoutMs?: number,
): Promise<SqlError | null> {
  try {
    const [params = []] = await sampleParams(clone, catalog, sql, 1);
    await rolledBack(clone, () => clone.query(sql, params, { maxRows: 0, timeoutMs }));
    return null;
  } catch (error) {
    if (error instanceof SqlError) return error;
    throw error;
  }
}
