import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Witness } from '../../schemas/rows.js';
import type { CompareOptions } from '../pair.js';
import { inScratch, runAll } from '../run/transaction.js';
import { buildModel } from './aim/build-model.js';
import { loadStatements, witnessOf } from './draft/script.js';
import { hunt, type Quarry } from './hunt.js';
import type { Draft } from './model.js';

const DEFAULT_TRIALS = 200;

export interface DataRequest {
  /** Statements whose tables and constants the rows are aimed at. */
  aimAt: string[];
  /** Runs in a transaction that holds the rows and is rolled back. A statement that the engine refuses is a no. */
  test(clone: Clone): Promise<boolean>;
}

/** The smallest valid database on which `test` holds, or null when none was found. */
export function findData(
  testbed: Testbed,
  { aimAt, test }: DataRequest,
  options: CompareOptions = {},
): Promise<Witness | null> {
  return testbed.withSchema(async (clone) => {
    const aim = { statements: aimAt.map((sql) => ({ sql })), protectedColumns: options.protectedColumns };
    const model = await inScratch(clone, undefined, () => buildModel(clone, testbed.catalog, aim));
    const settle = clone.dialect === 'postgres' ? ['SET CONSTRAINTS ALL IMMEDIATE'] : [];
    const holds = (draft: Draft): Promise<boolean> =>
      rolledBack(clone, async () => {
        try {
          await runAll(clone, [...loadStatements(model, draft), ...settle]);
          return await test(clone);
        } catch (error) {
          if (error instanceof SqlError && !error.hitLimit) return false;
          throw error;
        }
      });
    const quarry: Quarry<true> = {
      async scan(drafts) {
        const sightings = [];
        for (const draft of drafts) {
          sightings.push({ feature: null, isSuspect: await holds(draft) });
          if (sightings.at(-1)?.isSuspect || Date.now() > (options.deadline ?? Infinity)) break;
        }
        return sightings;
      },
      confirm: async (draft) => ((await holds(draft)) ? true : null),
    };
    const { trials = DEFAULT_TRIALS, deadline } = options;
    const { found } = await hunt(model, quarry, { seed: testbed.seed, trials, deadline });
    return found && witnessOf(model, found.draft);
  });
}
