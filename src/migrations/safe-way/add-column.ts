import type { ColumnDef, Constraint } from 'libpg-query';
import { quoteLiteral, quoteName } from '../../sql/quote.js';
import { as, findAll, lastName } from '../../sql/walk.js';
import { alter, beside, defaultName, textOf, type Action } from './alter-table.js';
import { backfill } from './backfill.js';
import { addConstraint, setNotNull } from './constraints.js';
import { together, type Part } from './part.js';

interface Clause {
  constraint: Constraint;
  text: string;
}

const SERIALS: Record<string, string> = { smallserial: 'smallint', serial: 'integer', bigserial: 'bigint' };
const CHECKED = ['CONSTR_CHECK', 'CONSTR_FOREIGN', 'CONSTR_UNIQUE', 'CONSTR_PRIMARY'];

/** DEFERRABLE and the like are parsed as clauses of their own, and stay with the one before. */
function clausesOf(action: Action, column: ColumnDef): Clause[] {
  const constraints = (column.constraints ?? [])
    .flatMap((node) => as(node, 'Constraint') ?? [])
    .filter(({ contype }) => !contype?.startsWith('CONSTR_ATTR'));
  return constraints.map((constraint, i) => ({
    constraint,
    text: textOf(action, constraint.location, constraints[i + 1]?.location),
  }));
}

/** Adds the column bare, so that only new rows get the default, and fills the old ones afterwards. */
function addThenFill(action: Action, column: ColumnDef, clauses: Clause[], bare: string): Part[] | null {
  const { colname = '', typeName } = column;
  const name = quoteName(colname);
  const clause = (type: string): Clause | undefined => clauses.find(({ constraint }) => constraint.contype === type);
  const serial = SERIALS[lastName(typeName?.names)];
  const identity = clause('CONSTR_IDENTITY');
  const sequence = beside(action, defaultName(action, colname, identity ? 'fill' : 'seq'));
  const nextValue = `nextval(${quoteLiteral(sequence)})`;
  const fill = backfill(action, colname, 'DEFAULT');
  if (!fill) return null;
  const start = together(
    serial ? alter(action, `ADD COLUMN ${name} ${serial}`) : bare,
    ...((serial ?? identity)
      ? [`CREATE SEQUENCE ${sequence} AS ${serial ?? 'bigint'} OWNED BY ${action.target}.${name}`]
      : []),
    alter(action, `ALTER COLUMN ${name} SET ${clause('CONSTR_DEFAULT')?.text ?? `DEFAULT ${nextValue}`}`),
  );
  const isRequired = (serial ?? identity ?? clause('CONSTR_NOTNULL')) && !clause('CONSTR_PRIMARY');
  const parts = [start, fill, ...(isRequired ? setNotNull(action, colname) : [])];
  if (!identity) return parts;
  const handOver = together(
    alter(action, `ALTER COLUMN ${name} DROP DEFAULT`),
    `ALTER SEQUENCE ${sequence} OWNED BY NONE`,
    alter(action, `ALTER COLUMN ${name} ADD ${identity.text}`),
    `SELECT setval(pg_get_serial_sequence(${quoteLiteral(action.target)}, ${quoteLiteral(colname)}), ${nextValue})`,
    `DROP SEQUENCE ${sequence}`,
  );
  return [...parts, handOver];
}

/** Takes out of ADD COLUMN whatever needs every row: a value computed for each, and constraints to check. */
export function addColumn(action: Action, rewrites: boolean): Part[] | null {
  const column = as(action.command.def, 'ColumnDef');
  if (!column) return null;
  const clauses = clausesOf(action, column);
  const bare = alter(action, textOf(action, action.span.start, clauses[0]?.constraint.location));
  const isComputed = ({ constraint: { contype, raw_expr } }: Clause): boolean =>
    contype === 'CONSTR_IDENTITY' || (contype === 'CONSTR_DEFAULT' && findAll(raw_expr, 'FuncCall').length > 0);
  const needsFilling = rewrites && (clauses.some(isComputed) || lastName(column.typeName?.names) in SERIALS);
  const checked = clauses.filter(({ constraint }) => CHECKED.includes(constraint.contype ?? ''));
  if (!needsFilling && checked.length === 0) return null;
  const inline = clauses.filter((clause) => !checked.includes(clause)).map(({ text }) => text);
  const start = needsFilling ? addThenFill(action, column, clauses, bare) : [together([bare, ...inline].join(' '))];
  const later = checked.flatMap(
    ({ constraint, text }) => addConstraint(action, constraint, text, column.colname) ?? [],
  );
  return start && [...start, ...later];
}
