import { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import { quoteName } from '../../sql/quote.js';

/** By what fails, such as "a write to `a`". */
function failuresOn(testbed: Testbed): Promise<Map<string, SqlError>> {
  return testbed.withSchema(async (clone) => {
    const { rows: views } = await clone.query("SELECT lower(name) FROM sqlite_schema WHERE type = 'view'");
    const reads = views.map(([name]) => [`a read of \`${name}\``, `SELECT * FROM ${quoteName(name ?? '')}`]);
    const writes = testbed.catalog.tables
      .filter(({ kind }) => kind === 'table')
      .flatMap(({ key, sqlName, columns }) => {
        const all = columns.filter(({ generated }) => !generated).map(({ name }) => `${quoteName(name)} = NULL`);
        return [
          `INSERT INTO ${sqlName} DEFAULT VALUES`,
          `UPDATE ${sqlName} SET ${all.join()}`,
          `DELETE FROM ${sqlName}`,
        ].map((sql) => [`a write to \`${key}\``, sql]);
      });
    const tried = [...reads, ...writes];
    const results = await clone.batch(tried.map(([, sql]) => ({ sql: `EXPLAIN QUERY PLAN ${sql}` })));
    return new Map(
      results.flatMap((result, i) =>
        result instanceof SqlError && !result.isCloneLimit ? [[tried[i]?.[0] ?? '', result] as const] : [],
      ),
    );
  });
}

/** SQLite looks into a view, a trigger or a foreign key only when a statement uses it. This gives what newly fails. */
export async function findBrokenObjects(base: Testbed, head: Testbed): Promise<[string, SqlError][]> {
  const [before, after] = [await failuresOn(base), await failuresOn(head)];
  return [...after].filter(([what]) => !before.has(what));
}
