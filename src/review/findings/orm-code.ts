import { skippedOrmCode, type OrmChange } from '../../extract/orm/orm-change.js';
import type { Skipped } from '../../schemas/report.js';

const HOW_TO_RUN =
  "ORM code is checked by running the project's own commands: give `--setup`, `--migrate` and `--run` to `querydoc review`, " +
  'or the same inputs to the Action. The App never runs code. `querydoc doctor` proposes the commands.';

/** Lists the ORM code that nothing ran. How to have it run is said once, to a caller who gave no command. */
export function unrunOrmCode(changes: OrmChange[], hasCommands: boolean): { skipped: Skipped[]; notes: string[] } {
  return { skipped: changes.map(skippedOrmCode), notes: changes.length > 0 && !hasCommands ? [HOW_TO_RUN] : [] };
}
