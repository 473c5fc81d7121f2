import { SqlError, type Engine } from '../engine.js';
import { openTestbedFromSql } from './open-testbed.js';
import type { Testbed } from '../testbed.js';
import { dumpSchema } from './dump-schema.js';
import { PublicTexts } from './public-texts.js';
import type { SourceSessions } from './source-sessions.js';
import { withStopTime } from './stop-time.js';

/** A testbed whose rows are those of an existing database, only ever read. Searches run on a clone of its schema. */
export async function openSourceTestbed(engine: Engine, sessions: SourceSessions, seed?: number): Promise<Testbed> {
  const copy = await openTestbedFromSql(engine, await sessions.lend(dumpSchema), { seed });
  const refuse = (): Promise<never> => Promise.reject(new SqlError('the source database is read-only', 'read_only'));
  const texts = new PublicTexts();
  texts.addSchema(copy.catalog);
  const withSchema: Testbed['withSchema'] = (use) => copy.withSchema((clone) => use(texts.watch(clone)));
  const describeOnSchema = (sql: string): Promise<unknown> => withSchema((clone) => clone.describe(sql));
  return {
    engine,
    key: copy.key,
    catalog: copy.catalog,
    gaps: copy.gaps,
    notes: copy.notes,
    seed: copy.seed,
    hasUserData: true,
    withSchema,
    withRows: (_request, use) =>
      sessions.lend((source) => use(texts.guard(withStopTime(source), describeOnSchema), 'user')),
    withFresh: (request, use) => (request ? refuse() : copy.withFresh(null, use)),
    migrate: refuse,
    withRowsOf() {
      throw new TypeError('A source has only its own rows.');
    },
    withoutUserRows: () => copy,
    builtOn: (other) => copy.builtOn(other),
    close: () => copy.close(),
  };
}
