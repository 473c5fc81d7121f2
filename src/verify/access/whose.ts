import { parentOf, refersTo } from '../search/dataset/rows.js';
import type { DatasetRow, Field, Pool, TableModel } from '../search/model/model.js';
import { isKeyLike, PEOPLE, type Ownership } from './ownership.js';

/** Who is calling, as far as it decides whose rows they reach. */
export interface Caller {
  /** What they are known by: a user's id, a tenant's, or the role's own name. */
  keys: { value: string; pool?: Pool }[];
  /** The arguments of their call. */
  args: string[];
  /** A claim that they can't give themselves singles them out, as one that says `admin` does. */
  isPrivileged: boolean;
}

/** `privileged` rows are someone else's, and the caller is one who was singled out to reach them. */
export type Whose = 'own' | 'nobody' | 'published' | 'privileged' | 'others';

/** What the policies and definitions in play mention. */
export interface Mentions {
  words: Set<string>;
  literals: Set<string>;
}

const PUBLISHING = /public|publish|shared|listed|visible/i;
const NEGATED = /^(un|non?_|not_|in(?=visible))|_(un|not_)/i;
const PRIVATE = /private|draft/i;
const SECRET = /token|secret|invit|password|code$|_key$|hash/i;
/** Text this long is not inside other text by chance. */
const DISTINCT_LENGTH = 16;

const holds = (cell: string, value: string): boolean => value.length >= DISTINCT_LENGTH && cell.includes(value);
const cellsOf = (row: DatasetRow): [Field, string][] =>
  row.table.fields.flatMap((field): [Field, string][] => {
    const cell = row.cells[field.index];
    return cell == null ? [] : [[field, cell]];
  });

function ancestry(table: TableModel): Set<TableModel> {
  const found = new Set([table]);
  for (const one of found) for (const { parent } of one.links) found.add(parent);
  return found;
}

/** Tells whose each row of one small database is, for one caller. In doubt it does not say `others`. */
export class Belonging {
  private readonly callers: DatasetRow[];
  private readonly tied: Set<DatasetRow>;

  constructor(
    private readonly rows: DatasetRow[],
    private readonly caller: Caller,
    private readonly ownership: Ownership,
    private readonly mentions: Mentions,
  ) {
    this.callers = rows.filter((row) => this.namesCaller(row));
    this.tied = this.connectedTo(this.callers);
  }

  whose(row: DatasetRow, isRead: boolean): Whose {
    if (this.tied.has(row)) return 'own';
    const owners = this.ownership.columnsOf(row.table.table);
    if (!cellsOf(row).some(([{ name }]) => owners.includes(name))) return 'nobody';
    if (isRead && this.connectedTo(this.rows.filter((one) => this.isPublished(one))).has(row)) return 'published';
    return this.caller.isPrivileged || this.callers.some((one) => this.singlesOut(one, row)) ? 'privileged' : 'others';
  }

  /** It holds one of the caller's keys, or a secret that they have shown. */
  private namesCaller(row: DatasetRow): boolean {
    const owners = this.ownership.columnsOf(row.table.table);
    return cellsOf(row).some(
      ([{ name, pool, type }, cell]) =>
        (SECRET.test(name) && this.caller.args.includes(cell)) ||
        this.caller.keys.some(({ value, pool: own }) =>
          cell === value
            ? own === undefined || own === pool || owners.includes(name)
            : holds(cell, value) || (type.isArray && cell.split(/[{,}"]/).includes(value)),
        ),
    );
  }

  private areLinked(a: DatasetRow, b: DatasetRow): boolean {
    if (a.table.links.some((link) => refersTo(a, link, b))) return true;
    const keys = cellsOf(a).filter(([{ column }]) => column && isKeyLike(a.table.table, column));
    return keys.some(([key, value]) =>
      cellsOf(b).some(([field, cell]) =>
        cell === value ? field.pool === key.pool || (field.name === key.name && key.name !== 'id') : holds(cell, value),
      ),
    );
  }

  private connectedTo(start: DatasetRow[]): Set<DatasetRow> {
    const found = new Set(start);
    for (const row of found)
      for (const other of this.rows)
        if (!found.has(other) && (this.areLinked(row, other) || this.areLinked(other, row))) found.add(other);
    return found;
  }

  /** Its owner said that anyone may see it, in a column that is consulted. A public bucket needs no consulting. */
  private isPublished(row: DatasetRow): boolean {
    const saysSo = (text: string): boolean => PUBLISHING.test(text) && !NEGATED.test(text);
    return cellsOf(row).some(([{ name }, cell]) => {
      if (!this.mentions.words.has(name) && name !== 'public') return false;
      if (cell === 'f') return PRIVATE.test(name);
      return this.mentions.literals.has(cell) ? saysSo(cell) : saysSo(name);
    });
  }

  /** Whether a row about the caller gives them a standing over everyone, as one in `admins` does. */
  private singlesOut(own: DatasetRow, reached: DatasetRow): boolean {
    const isPeople = ({ table }: TableModel): boolean => PEOPLE.test(table.name);
    const [above, owners] = [ancestry(reached.table), this.ownership.columnsOf(reached.table.table)];
    const isOwnKey = (cell: string): boolean => this.caller.keys.some(({ value }) => value === cell);
    // A place in one team says nothing of another team's rows.
    const isScoped =
      own.table.links.some(
        (link) =>
          above.has(link.parent) && !isPeople(link.parent) && parentOf({ rows: this.rows, params: [] }, own, link),
      ) || cellsOf(own).some(([{ name }, cell]) => name !== 'id' && owners.includes(name) && !isOwnKey(cell));
    if (isScoped) return false;
    const isMarked = cellsOf(own).some(([{ name, column, type }, cell]) => {
      const fallback = column?.default ?? '';
      if (!this.mentions.words.has(name)) return false;
      if (type.baseType === 'bool') return cell === 't' && fallback !== 'true';
      return [...this.mentions.literals].some((text) => text && cell.includes(text) && !fallback.includes(`'${text}'`));
    });
    const refersToRole = own.table.links.some(
      (link) => !isPeople(link.parent) && this.mentions.words.has(link.parent.table.name),
    );
    const isListed = this.mentions.words.has(own.table.table.name) && !isPeople(own.table) && !above.has(own.table);
    return isMarked || refersToRole || isListed;
  }
}
