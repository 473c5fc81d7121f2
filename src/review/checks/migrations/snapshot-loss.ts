import { KEEP_A_COPY } from '../../../migrations/hazards/data-loss.js';
import { nameList } from '../../../schemas/name-list.js';
import { problem } from '../../../schemas/new-problem.js';
import { tableByKey } from '../../../sql/catalog.js';
import { wordsOf } from '../../../sql/words.js';
import type { JointCheck } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';
import { newGaps } from './build-fails.js';

/** A snapshot doesn't say how production gets there, but what it no longer has is gone. */
export const snapshotLoss: JointCheck = {
  doing: 'Reading',
  // With a new migration, the loss was observed there.
  appliesTo: ({ script }, { schemaChange }) =>
    script?.statement.script.kind === 'snapshot' && schemaChange?.plan.pending.length === 0,
  runAll(comparisons, { base, head }) {
    // With a new gap, the head is merely incomplete.
    if (newGaps(base.gaps, head.gaps).length > 0) return [];
    const lost = new Map<Comparison, string[]>();
    for (const { key, name, kind, columns, partitionOf } of base.catalog.tables) {
      if ((kind !== 'table' && kind !== 'partitioned') || partitionOf) continue;
      const now = tableByKey(head.catalog, key)?.columns.map((column) => column.name);
      const gone = columns.filter((column) => !column.generated && !now?.includes(column.name));
      if (gone.length === 0) continue;
      const at = comparisons.find(({ place }) => wordsOf(place.sql).includes(name.toLowerCase())) ?? comparisons[0];
      if (at) lost.set(at, [...(lost.get(at) ?? []), ...(now ? gone.map((one) => `${key}.${one.name}`) : [key])]);
    }
    return [...lost].map(([comparison, names]) => {
      const message = `The schema no longer has ${nameList(names)}. Unless this is a rename, the stored values are lost when it is applied.`;
      return { comparison, result: { problems: [problem('data_loss', message, { action: KEEP_A_COPY })] } };
    });
  },
};
