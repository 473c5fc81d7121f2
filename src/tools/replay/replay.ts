import { errorOfGap } from '../../clone-provisioning/build/gap-behind.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Replay } from '../../schemas/replay.js';
import type { Rows } from '../../schemas/rows.js';
import { messageOf, UserError } from '../../schemas/user-error.js';
import { compareStatements } from '../../verify/compare.js';
import type { CompareOptions } from '../../verify/run/pair.js';
import type { Case } from './read-cases.js';

export interface ReplayOptions extends Omit<CompareOptions, 'deadline'> {
  /** For the cases that have no schema of their own. */
  testbed: Testbed;
  openSchema(ddl: string): Promise<Testbed>;
  /** What the search may spend on one case. */
  budgetMs?: number;
  onProgress?(message: string): void;
}

type Runnable = Extract<Case, { pair: unknown }>;

/** Without one of its constraints, a schema would let through rows that can't exist. */
async function withOwnSchema(
  ddl: string,
  { openSchema }: ReplayOptions,
  use: (testbed: Testbed) => Promise<void>,
): Promise<void> {
  const testbed = await openSchema(ddl);
  try {
    // Other errors say that the clone lacks something, not that the DDL is wrong.
    const broken = testbed.gaps.find((gap) => !errorOfGap(gap).is('unsupported', 'unavailable', 'permission'));
    if (broken) throw new UserError(`Its schema fails at line ${broken.line}: ${broken.reason}`);
    await use(testbed);
  } finally {
    await testbed.close();
  }
}

function collect(cases: Case[], verdicts: Map<Case, Rows | string>): Replay {
  const replay: Replay = { schema_version: 1, pass: [], fail: [], error: [] };
  for (const one of cases) {
    const { id } = one;
    const rows = 'error' in one ? one.error : (verdicts.get(one) ?? 'It was not run.');
    if (typeof rows === 'string') replay.error.push({ id, error: rows });
    else if (rows.verdict === 'same') replay.pass.push({ id, rows });
    else if (rows.verdict === 'different') replay.fail.push({ id, rows, row_delta: rows.row_delta ?? 0 });
    else replay.error.push({ id, error: `${rows.reason}: ${rows.detail}`, rows });
  }
  return replay;
}

/** Compares every case. Those with one schema share a testbed, and a case that goes wrong doesn't stop the rest. */
export async function replay(cases: Case[], options: ReplayOptions): Promise<Replay> {
  const runnable = cases.filter((one): one is Runnable => 'pair' in one);
  const verdicts = new Map<Case, Rows | string>();
  for (const schema of new Set(runnable.map((one) => one.schema))) {
    const group = runnable.filter((one) => one.schema === schema);
    const compareAll = async (testbed: Testbed): Promise<void> => {
      for (const one of group) {
        options.onProgress?.(`Case ${verdicts.size + 1} of ${runnable.length}: ${one.id}`);
        const deadline = options.budgetMs === undefined ? undefined : Date.now() + options.budgetMs;
        const verdict = await compareStatements(testbed, one.pair, { ...options, deadline }).catch((error: unknown) => {
          // Data that can't be loaded would fail every case alike.
          if (error instanceof UserError) throw error;
          return messageOf(error);
        });
        verdicts.set(one, verdict);
      }
    };
    if (schema === undefined) await compareAll(options.testbed);
    else
      await withOwnSchema(schema, options, compareAll).catch((error: unknown) => {
        for (const one of group) if (!verdicts.has(one)) verdicts.set(one, messageOf(error));
      });
  }
  return collect(cases, verdicts);
}
