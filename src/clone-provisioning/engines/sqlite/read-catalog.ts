import type { Row } from '../../../schemas/rows.js';
import type { Catalog, Column, ForeignKey, FunctionFacts, Index, Table } from '../../../sql/catalog.js';
import { affinityOf, shortTypeName } from '../../../sql/dialects/sqlite/affinity.js';
import { foldName } from '../../../sql/dialects/sqlite/lexer.js';
import { sqliteSql } from '../../../sql/dialects/sqlite/sqlite-sql.js';
import {
  readIndexDefinition,
  readTableDefinition,
  textAfter,
  type TableDefinition,
} from '../../../sql/dialects/sqlite/table-definition.js';
import { SqlError, type Clone } from '../../engine.js';
import { withRollbacks } from '../../../sql/dialects/sqlite/own-sql.js';

const { quoteName, quoteLiteral } = sqliteSql;

const OBJECTS = `
  SELECT s.name, coalesce(l.type, s.type), s.tbl_name, s.sql
  FROM main.sqlite_schema s LEFT JOIN pragma_table_list l ON l.schema = 'main' AND l.name = s.name AND s.type <> 'trigger'
  WHERE s.name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY s.name`;
/** Each table is asked about apart, since a view of something that is gone fails. */
const partsOf = (table: string): string[] => [
  `SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_xinfo(${table}, 'main') WHERE hidden <> 1`,
  `SELECT l.name, l."unique", l.origin, x.name, x.coll FROM pragma_index_list(${table}, 'main') l, pragma_index_xinfo(l.name, 'main') x
   WHERE x.key ORDER BY l.name, x.seqno`,
  `SELECT id, "table", "from", "to", on_delete FROM pragma_foreign_key_list(${table}, 'main') ORDER BY id DESC, seq`,
];
const FUNCTIONS: [Partial<FunctionFacts>, string][] = [
  [
    { aggregate: true },
    'avg count group_concat string_agg max min sum total median json_group_array json_group_object',
  ],
  [{ volatile: true }, 'random randomblob changes total_changes'],
  [{ returnsSet: true }, 'json_each json_tree'],
];
const PLAIN: FunctionFacts = { volatile: false, builtIn: true, aggregate: false, returnsSet: false, body: null };
const CLOCK = /^(current_timestamp|datetime\(|strftime\('%Y-%m-%d)/i;

function grouped(rows: Row[]): Row[][] {
  const groups = new Map<unknown, Row[]>();
  for (const row of rows) groups.set(row[0], [...(groups.get(row[0]) ?? []), row]);
  return [...groups.values()];
}

const named = (cell: string | null | undefined): string => foldName(cell ?? '');

function columnOf(
  [name, type, notNull, fallback = null, key]: Row,
  definition: TableDefinition,
  isRowId: boolean,
): Column {
  const [own, declared] = [named(name), (type ?? '').toUpperCase()];
  const collation = definition.collations.get(own);
  // SQLite has no types for moments and truths, so only habits show them.
  const isMoment =
    affinityOf(declared) === 'text' && (/(_at|_AT|[a-z]At)$/.test(name ?? '') || CLOCK.test(fallback ?? ''));
  const isTruth =
    declared.startsWith('BOOL') || (affinityOf(declared) !== 'text' && /^(true|false)$/i.test(fallback ?? ''));
  const isEpoch = /^(unixepoch\(|strftime\('%s')/i.test(fallback ?? '') && /^(DATE|TIME)/.test(declared);
  return {
    name: own,
    type: [isEpoch ? 'INTEGER' : declared, collation && `COLLATE ${collation}`].filter(Boolean).join(' '),
    baseType: isEpoch ? 'int8' : isTruth ? 'bool' : isMoment ? 'timestamp' : shortTypeName(declared),
    notNull: notNull === '1' || key !== '0',
    default: fallback,
    identity: isRowId && key === '1' ? 'by default' : null,
    generated: definition.generated.get(own) ?? null,
    domainChecks: [],
    ...{ isArray: false, enumValues: null, maxLength: null, precision: null, scale: null, comment: null },
  };
}

function indexOf(name: string, columns: Index['columns'], facts: Partial<Index> & Pick<Index, 'definition'>): Index {
  const fixed = { exclusion: false, deferrable: false, nullsNotDistinct: false, method: 'btree' };
  const expressions = columns.map((column) => quoteName(column ?? ''));
  return { name, columns, expressions, unique: true, primary: false, predicate: null, ...fixed, ...facts };
}

function indexesOf(rows: Row[], definitions: Map<string, string>): Index[] {
  return grouped(rows).map((keys) => {
    const [name, unique, origin] = keys[0] ?? [];
    const columns = keys.map(([, , , column]) => (column === null ? null : named(column)));
    const definition = definitions.get(name ?? '');
    const list = keys.map(
      ([, , , column, collation]) =>
        `${quoteName(named(column))}${collation === 'BINARY' ? '' : ` COLLATE ${collation?.toUpperCase()}`}`,
    );
    const constraint = `${origin === 'pk' ? 'PRIMARY KEY' : 'UNIQUE'} (${list.join(', ')})`;
    const { keys: written, predicate } = definition ? readIndexDefinition(definition) : { keys: [], predicate: null };
    return indexOf(named(name), columns, {
      expressions: columns.map((column, i) => (column === null ? (written[i] ?? '') : quoteName(column))),
      ...{ unique: unique === '1', primary: origin === 'pk', predicate, definition: definition ?? constraint },
    });
  });
}

function foreignKeysOf(table: string, rows: Row[]): ForeignKey[] {
  return grouped(rows).map((parts) => {
    const columns = parts.map(([, , from]) => named(from));
    return {
      name: `${table}(${columns.join(', ')})`,
      columns,
      parent: named(parts[0]?.[1]),
      parentColumns: parts.flatMap(([, , , to]) => (to ? named(to) : [])),
      ...{ deferrable: false, validated: true, onDelete: named(parts[0]?.[4]) as ForeignKey['onDelete'] },
    };
  });
}

function tableOf([name, type, , sql]: Row, [columns = [], indexes = [], keys = []]: Row[][], objects: Row[]): Table {
  const [own, text] = [named(name), sql ?? ''];
  const definition = readTableDefinition(type === 'table' ? text : '()');
  const on = (kind: string): [string, string][] =>
    objects
      .filter((object) => object[1] === kind && named(object[2]) === own)
      .map((object) => [object[0] ?? '', withRollbacks(object[3] ?? '')]);
  const key = columns.filter((column) => column[4] !== '0').map(([column]) => named(column));
  // Only the rowid is a primary key with no index behind it.
  const isRowId = key.length === 1 && !indexes.some(([, , origin]) => origin === 'pk');
  const rowId = indexOf(`${own} rowid`, key, {
    primary: true,
    definition: `PRIMARY KEY (${key.map(quoteName).join()})`,
  });
  // A full-text index of another table's rows is filled through that table.
  const isDerived = type === 'virtual' && /\bcontent\s*=/i.test(text);
  return {
    ...{ key: own, schema: 'main', name: own, sqlName: quoteName(own) },
    kind: type === 'view' ? 'view' : isDerived ? 'foreign' : 'table',
    columns: columns.map((row) => columnOf(row, definition, isRowId)),
    indexes: [...(isRowId ? [rowId] : []), ...indexesOf(indexes, new Map(on('index')))],
    foreignKeys: foreignKeysOf(own, keys),
    // An error names a CHECK that has no name by its text.
    checks: definition.checks.map(({ name: check, expression }) => ({
      name: check || expression.slice(1, -1).trim(),
      expression,
      validated: true,
    })),
    triggers: on('trigger').map(([trigger, body]) => ({
      name: named(trigger),
      function: `trigger ${named(trigger)}`,
      definition: body,
    })),
    definition: type === 'view' ? textAfter(text, 'as') : null,
    ...{ partitionKey: null, partitionOf: null, inherited: false, rowSecurity: false, comment: null },
  };
}

/** A key that names no columns means the primary one. A key to nothing is left out, as no row can be made for it. */
function linkParents(tables: Table[]): void {
  for (const table of tables)
    table.foreignKeys = table.foreignKeys.flatMap((key) => {
      const parent = tables.find(({ name }) => name === key.parent);
      const primary = parent?.indexes.find((index) => index.primary)?.columns as string[] | undefined;
      const parentColumns = key.parentColumns.length > 0 ? key.parentColumns : primary;
      return parent && parentColumns ? { ...key, parentColumns } : [];
    });
}

/** Names are in lower case, as they are in the trees. */
export async function readSqliteCatalog(clone: Clone): Promise<Catalog> {
  const { rows: objects } = await clone.query(OBJECTS);
  const relations = objects.filter(([, type]) => ['table', 'view', 'virtual'].includes(type ?? ''));
  const results = await clone.batch(
    relations.flatMap(([name]) => partsOf(quoteLiteral(name ?? ''))).map((sql) => ({ sql })),
  );
  const tables = relations.flatMap((relation, at) => {
    const parts = results.slice(3 * at, 3 * at + 3).map((result) => (result instanceof SqlError ? [] : result.rows));
    return parts[0]?.length ? tableOf(relation, parts, objects) : [];
  });
  linkParents(tables);
  const functions = [
    ...FUNCTIONS.flatMap(([facts, names]) => names.split(' ').map((name) => [name, { ...PLAIN, ...facts }])),
    ...tables
      .flatMap(({ triggers }) => triggers)
      .map((trigger) => [trigger.function, { ...PLAIN, builtIn: false, body: textAfter(trigger.definition, 'on') }]),
  ];
  return { searchPath: ['main'], tables, functions: Object.fromEntries(functions) as Catalog['functions'] };
}
