import { wordsOf } from '../../sql/words.js';
import type { Effect } from '../observe/effect.js';
import { tokenize } from '../../sql/parse.js';
import { quoteName } from '../../sql/quote.js';
import { as } from '../../sql/walk.js';
import { alter, beside, defaultName, textOf, type Action } from './alter-table.js';
import { backfill } from './backfill.js';
import { concurrently } from './concurrently.js';
import { setNotNull, validatedLater } from './constraints.js';
import { alone, together, type Part } from './part.js';

/** The rows stay as they are, so only the indexes and checks on the column cost time. They are made again later. */
function withoutDependents(action: Action, column: string, { indexesBuilt }: Effect): Part[] | null {
  const indexes = action.table.indexes.filter(({ name }) => indexesBuilt.some(({ index }) => index === name));
  const checks = action.table.checks.filter(
    ({ expression, validated }) => validated && wordsOf(expression).includes(column.toLowerCase()),
  );
  // Without its unique index, the table could take duplicates meanwhile.
  if (indexes.length + checks.length === 0 || indexes.some(({ unique, exclusion }) => unique || exclusion)) return null;
  const readded = checks.map(({ name, expression }) =>
    validatedLater(action, quoteName(name), `CHECK (${expression})`),
  );
  return [
    together(
      ...indexes.map(({ name }) => `DROP INDEX ${beside(action, quoteName(name))}`),
      ...checks.map(({ name }) => alter(action, `DROP CONSTRAINT ${quoteName(name)}`)),
      alter(action, textOf(action)),
      ...readded.flatMap(([add]) => add.statements),
    ),
    ...readded.map(([, validate]) => validate),
    ...indexes.map(({ definition }) => alone(concurrently(definition))),
  ];
}

/** A second column is kept in step by a trigger, filled in batches, and then takes the first one's place. */
function throughNewColumn(action: Action, column: string): Part[] | null {
  const old = action.table.columns.find(({ name }) => name === column);
  const mentions = (text: string): boolean => wordsOf(text).includes(column.toLowerCase());
  const { indexes, checks, foreignKeys } = action.table;
  const uses = [...indexes.flatMap((index) => index.expressions), ...checks.map((check) => check.expression)];
  if (!old || uses.some(mentions) || foreignKeys.some(({ columns }) => columns.includes(column))) return null;
  const change = textOf(action, as(action.command.def, 'ColumnDef')?.typeName?.location);
  const using = tokenize(change).find(({ kind, text }) => kind === 'keyword' && text.toLowerCase() === 'using');
  const [name, fresh] = [quoteName(column), quoteName(`${column}_new`)];
  const value = using ? change.slice(using.end).trim() : name;
  const fill = backfill(action, `${column}_new`, value);
  const trigger = defaultName(action, column, 'sync');
  const sync = `${beside(action, trigger)}()`;
  const assign = `NEW.${fresh} := (SELECT ${value} FROM (SELECT NEW.*) AS ${quoteName(action.table.name)})`;
  return (
    fill && [
      together(
        alter(action, `ADD COLUMN ${fresh} ${change.slice(0, using?.start).trim()}`),
        `CREATE FUNCTION ${sync} RETURNS trigger LANGUAGE plpgsql AS $sync$\nBEGIN\n  ${assign};\n  RETURN NEW;\nEND $sync$`,
        `CREATE TRIGGER ${trigger} BEFORE INSERT OR UPDATE ON ${action.target}\n  FOR EACH ROW EXECUTE FUNCTION ${sync}`,
      ),
      fill,
      ...(old.notNull ? setNotNull(action, `${column}_new`) : []),
      together(
        `DROP TRIGGER ${trigger} ON ${action.target}`,
        `DROP FUNCTION ${sync}`,
        alter(action, `DROP COLUMN ${name}`),
        `-- The column is now the table's last, which SELECT * will show.\n${alter(action, `RENAME COLUMN ${fresh} TO ${name}`)}`,
        ...(old.default ? [alter(action, `ALTER COLUMN ${name} SET DEFAULT ${old.default}`)] : []),
      ),
    ]
  );
}

export function changeType(action: Action, effect: Effect): Part[] | null {
  const column = action.command.name ?? '';
  return effect.rewrites.length > 0 ? throughNewColumn(action, column) : withoutDependents(action, column, effect);
}
