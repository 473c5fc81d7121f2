import { skippedOrmCode, type OrmChange } from '../../extract/orm/orm-change.js';
import type { Skipped } from '../../schemas/report.js';
import type { Work } from '../comparison/database.js';

const HOW_TO_RUN =
  "ORM code is checked by running the project's own commands: give `--setup`, `--migrate` and `--run` to `querydoc review`, " +
  'or the same inputs to the Action. The App never runs code. `querydoc doctor` proposes the commands.';

/** Lists the ORM code that nothing ran. How to have it run is said once, to a caller who gave no command. */
export async function unrunOrmCode(
  changes: OrmChange[],
  unchecked: Work['unchecked'],
): Promise<{ skipped: Skipped[]; notes: string[] }> {
  if (!unchecked) return { skipped: changes.map(skippedOrmCode), notes: changes.length > 0 ? [HOW_TO_RUN] : [] };
  return { skipped: (await Promise.all(changes.map(unchecked))).flatMap((item) => item ?? []), notes: [] };
}
