import { readGuards } from '../../../src/clone-provisioning/data/loading/table-guards.js';

/** Runs `use` on a fresh clone that has this schema. */
export function withSchema(engine, ddl, use) {
  return engine.withClone(null, async (clone) => {
    const [made] = await clone.batch([{ sql: ddl }]);
    if (made instanceof Error) throw made;
    const rows = async (sql) => (await clone.query(sql)).rows;
    const count = async (source) => Number((await rows(`SELECT count(*) FROM ${source}`))[0][0]);
    return use({
      clone,
      catalog: await clone.dialect.readCatalog(clone),
      rows,
      count,
      guards: () => readGuards(clone),
    });
  });
}
