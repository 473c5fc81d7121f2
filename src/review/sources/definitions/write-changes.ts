import type { Rows } from '../../../schemas/rows.js';
import { type Catalog, type ForeignKey, type Table, tableByKey } from '../../../sql/catalog.js';
import { writesIn } from '../../../sql/classify.js';
import type { Node } from '../../../sql/parse.js';
import { relationKey } from '../../../sql/scope.js';
import { throughViews } from '../../../sql/tables.js';
import { plainLexemes } from '../../../sql/tokens.js';
import { as, bodyOf, findAll } from '../../../sql/walk.js';
import { redefinedAmong } from './routines.js';

export const VERBS = ['insert', 'update', 'delete'] as const;
export type Verb = (typeof VERBS)[number];
type Trigger = Table['triggers'][number];

/** Something that gives the same write to a table another effect. */
export interface WriteChange {
  kind: 'new trigger' | 'trigger' | 'foreign key' | 'default' | 'unique';
  /** As it is on the head. */
  table: Table;
  verbs: Verb[];
  /** Such as "adds the trigger `audit`". */
  meaning: string;
  /** What the statement that did it would name. */
  names: string[];
  /** The column of a default, or those of a unique key. */
  columns?: string[];
}

export function verbsOf({ definition }: Trigger): Verb[] {
  const words = plainLexemes(definition);
  return VERBS.filter((verb) => words.slice(0, words.indexOf('on')).includes(verb));
}

function triggerChanges(old: Table, table: Table, base: Catalog, head: Catalog): WriteChange[] {
  const names = new Set([...table.triggers, ...old.triggers].map(({ name }) => name));
  return [...names].flatMap((name): WriteChange[] => {
    const [before, after] = [old, table].map(({ triggers }) => triggers.find((one) => one.name === name));
    const redefined = after && redefinedAmong(after.function, base, head);
    const isSame = before?.definition === after?.definition;
    if (isSame && !redefined) return [];
    const both = [before ?? [], after ?? []].flat();
    const verb = !before ? 'adds' : after ? 'changes' : 'removes or disables';
    return [
      {
        kind:
          !before && old.triggers.every((one) => table.triggers.some((kept) => kept.name === one.name))
            ? 'new trigger'
            : 'trigger',
        table,
        verbs: VERBS.filter((one) => both.some((trigger) => verbsOf(trigger).includes(one))),
        meaning: isSame
          ? `redefines \`${redefined}\`, which the trigger \`${name}\` runs`
          : `${verb} the trigger \`${name}\``,
        names: [...(isSame ? [] : [name]), redefined ?? [], both.map((one) => one.function), table.name].flat(),
      },
    ];
  });
}

export function counterpartOf({ columns, parent }: ForeignKey, table: Table | undefined): ForeignKey | undefined {
  return table?.foreignKeys.find((one) => one.parent === parent && one.columns.join() === columns.join());
}

export function refusesDelete({ onDelete }: ForeignKey): boolean {
  return onDelete === 'no action' || onDelete === 'restrict';
}

/** A key that only refuses, and comes or goes, changes nothing that a DELETE leaves behind. */
function foreignKeyChanges(old: Table, child: Table, head: Catalog): WriteChange[] {
  const actionOf = (key: ForeignKey | undefined): string => (!key || refusesDelete(key) ? 'none' : key.onDelete);
  const keys = [...child.foreignKeys, ...old.foreignKeys.filter((key) => !counterpartOf(key, child))];
  return keys.flatMap((key): WriteChange[] => {
    const [before, after, table] = [counterpartOf(key, old), counterpartOf(key, child), tableByKey(head, key.parent)];
    const hasColumns = [old, child].every(({ columns }) =>
      key.columns.every((name) => columns.some((one) => one.name === name)),
    );
    if (!table || !hasColumns || actionOf(before) === actionOf(after)) return [];
    const meaning = after
      ? `makes the foreign key of \`${child.key}\` ON DELETE ${after.onDelete.toUpperCase()}`
      : `drops the foreign key of \`${child.key}\`, which was ON DELETE ${key.onDelete.toUpperCase()}`;
    return [
      {
        kind: 'foreign key',
        table,
        verbs: ['delete'],
        meaning,
        names: [key.name, child.name],
        columns: after?.columns,
      },
    ];
  });
}

function columnChanges(old: Table, table: Table): WriteChange[] {
  const defaults = table.columns.flatMap(({ name, type, default: value, identity }): WriteChange[] => {
    const before = old.columns.find((one) => one.name === name && one.type === type);
    if (!before || before.default === value || identity) return [];
    const meaning = `changes the default of \`${table.key}.${name}\``;
    return [{ kind: 'default', table, verbs: ['insert'], meaning, names: [name], columns: [name] }];
  });
  const keys = table.indexes.flatMap(({ name, unique, exclusion, columns, expressions, predicate }): WriteChange[] => {
    const isImplied = old.indexes.some(
      (one) =>
        (one.unique || one.exclusion) &&
        [null, predicate].includes(one.predicate) &&
        one.expressions.every((key) => expressions.includes(key)),
    );
    const stored = columns.flatMap((column) => column ?? []);
    if (
      (!unique && !exclusion) ||
      isImplied ||
      !stored.every((column) => old.columns.some((one) => one.name === column))
    )
      return [];
    const keyed = old.columns
      .map((one) => one.name)
      .filter((column) => stored.includes(column) || plainLexemes(expressions.join()).includes(column));
    return [
      {
        kind: 'unique',
        table,
        verbs: ['insert', 'update'],
        meaning: `adds the unique key \`${name}\``,
        names: [name],
        columns: keyed,
      },
    ];
  });
  return [...defaults, ...keys];
}

const found = new WeakMap<Catalog, { base: Catalog; changes: WriteChange[] }>();

/** For the tables that both schemas have. */
export function writeChanges(base: Catalog, head: Catalog): WriteChange[] {
  const known = found.get(head);
  if (known?.base === base) return known.changes;
  const changes = head.tables.flatMap((table) => {
    const old = table.partitionOf ? undefined : tableByKey(base, table.key);
    return old
      ? [
          ...triggerChanges(old, table, base, head),
          ...foreignKeyChanges(old, table, head),
          ...columnChanges(old, table),
        ]
      : [];
  });
  found.set(head, { base, changes });
  return changes;
}

/** The tables that a DELETE from these reaches through cascades, with them. */
export function deletedWith(keys: string[], catalog: Catalog): string[] {
  const all = new Set(keys);
  for (const key of all)
    for (const child of catalog.tables)
      if (child.foreignKeys.some(({ parent, onDelete }) => parent === key && onDelete === 'cascade'))
        all.add(child.key);
  return [...all];
}

export function targetsOf(write: Node, catalog: Catalog): string[] {
  const { relation = {} } = bodyOf<{ relation?: object }>(write);
  return throughViews([relationKey(relation, catalog)], catalog).map(({ key }) => key);
}

export function verbsIn(write: Node): Verb[] {
  if ('MergeStmt' in write) return [...VERBS];
  const upserts = as(write, 'InsertStmt')?.onConflictClause?.action === 'ONCONFLICT_UPDATE';
  return 'InsertStmt' in write
    ? ['insert', ...(upserts ? (['update'] as const) : [])]
    : ['UpdateStmt' in write ? 'update' : 'delete'];
}

/** Whether a statement makes a write that this change bears on. */
export function meets(tree: Node, { kind, table, verbs, columns = [] }: WriteChange, head: Catalog): boolean {
  return writesIn(tree).some((write) => {
    const targets = targetsOf(write, head);
    if (!('DeleteStmt' in write ? deletedWith(targets, head) : targets).includes(table.key)) return false;
    if (!verbsIn(write).some((verb) => verbs.includes(verb))) return false;
    const { cols, targetList } = bodyOf<{ cols?: Node[]; targetList?: Node[] }>(write);
    const sets = (cols ?? targetList)?.some((one) => columns.includes(as(one, 'ResTarget')?.name ?? '')) ?? true;
    if (kind === 'default') return !sets || findAll(write, 'SetToDefault').length > 0;
    return kind !== 'unique' || sets || 'InsertStmt' in write;
  });
}

/**
 * Whether a difference is no more than what such a change is for, and neither destroys nor fails: a new trigger that
 * stamps a time or keeps another table up. With `isOurs`, for a plain write, it may also tidy or refuse the values.
 */
export function isMeant(rows: Rows, changes: WriteChange[], isOurs: boolean): boolean {
  const { kind, effect, only_before: before, only_after: after, columns = [] } = rows;
  const onlyAdds = changes.every((change) => change.kind === 'new trigger' || (isOurs && change.kind === 'default'));
  if (kind === 'error') {
    const isRaised = rows.sqlstate?.startsWith('P0') === true;
    if (rows.error_after !== undefined) return isOurs && onlyAdds && isRaised;
    // A write that stops failing has been mended, unless a guard or a foreign key used to refuse it.
    return onlyAdds || (!isRaised && changes.every((change) => change.kind !== 'foreign key'));
  }
  if (!onlyAdds || after.length < before.length || effect?.affected_before !== effect?.affected_after) return false;
  const own = changes.find(({ table }) => table.key === (effect?.table ?? table.key))?.table;
  if (isOurs || !own) return after.length === before.length || !own;
  const values = (side: Rows['only_before'], at: number): string => JSON.stringify(side.map((row) => row[at]).sort());
  return columns.every(
    (name, at) =>
      values(before, at) === values(after, at) ||
      own.columns.some((one) => one.name === name && /^(timestamp|tsvector)/.test(one.baseType)),
  );
}
