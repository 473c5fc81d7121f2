import type { ScriptStatement } from '../observe/script-statements.js';
import { findTable, type Catalog } from '../../sql/catalog.js';
import type { Node } from '../../sql/parse.js';
import { as, findAll, lastName, type NodeBody, type NodeType } from '../../sql/walk.js';

interface Use {
  statement: ScriptStatement;
  inBlock: boolean;
  catalog: Catalog;
}

/** SQL that a major version was the first to take. */
interface VersionFeature {
  since: number;
  what: string;
  usedBy(tree: Node, use: Use): boolean;
}

function node<Type extends NodeType>(type: Type, test: (body: NodeBody<Type>) => unknown = () => true) {
  return (tree: Node): boolean => findAll(tree, type).some(test);
}

const command = (subtype: string): VersionFeature['usedBy'] => node('AlterTableCmd', (cmd) => cmd.subtype === subtype);
const option = (name: string): VersionFeature['usedBy'] => node('DefElem', ({ defname }) => defname === name);

function isPartitioned(relation: NodeBody<'RangeVar'> | undefined, catalog: Catalog): boolean {
  return findTable(catalog, relation?.relname ?? '', relation?.schemaname)?.kind === 'partitioned';
}

function onPartitioned(test: (tree: Node) => boolean): VersionFeature['usedBy'] {
  return (tree, { catalog }) => isPartitioned(as(tree, 'AlterTableStmt')?.relation, catalog) && test(tree);
}

/** A function of the user's own, or of an extension, may have the same name. */
function builtIn(since: number, name: string): VersionFeature {
  const isCalled = node('FuncCall', ({ funcname }) => lastName(funcname) === name);
  const isOwn = (catalog: Catalog): boolean =>
    catalog.functions[name]?.builtIn === false || (name === 'gen_random_uuid' && 'gen_salt' in catalog.functions);
  return { since, what: `${name}()`, usedBy: (tree, { catalog }) => isCalled(tree) && !isOwn(catalog) };
}

const FUNCTIONS_SINCE = {
  18: ['uuidv7', 'uuidv4', 'casefold', 'array_sort', 'array_reverse'],
  17: ['uuid_extract_timestamp', 'uuid_extract_version'],
  16: ['any_value', 'array_sample', 'array_shuffle', 'pg_input_is_valid', 'random_normal', 'date_add'],
  15: ['regexp_count', 'regexp_instr', 'regexp_like', 'regexp_substr'],
  14: ['date_bin', 'string_to_table', 'trim_array', 'range_agg'],
  13: ['gen_random_uuid'],
};

const VERSION_FEATURES: VersionFeature[] = [
  {
    since: 18,
    what: 'a virtual generated column',
    usedBy: node('Constraint', (c) => c.contype === 'CONSTR_GENERATED' && c.generated_kind === 'v'),
  },
  {
    since: 18,
    what: 'NOT NULL as a table constraint',
    usedBy: node('Constraint', (c) => c.contype === 'CONSTR_NOTNULL' && c.keys),
  },
  {
    since: 18,
    what: 'a NOT VALID foreign key on a partitioned table',
    usedBy: onPartitioned(node('Constraint', (c) => c.contype === 'CONSTR_FOREIGN' && c.skip_validation)),
  },
  {
    since: 18,
    what: 'NOT ENFORCED',
    usedBy: node(
      'Constraint',
      ({ contype = '', is_enforced }) =>
        contype.endsWith('ENFORCED') || (['CONSTR_CHECK', 'CONSTR_FOREIGN'].includes(contype) && !is_enforced),
    ),
  },
  { since: 18, what: 'a temporal key', usedBy: node('Constraint', (c) => c.without_overlaps ?? c.fk_with_period) },
  { since: 17, what: 'SET EXPRESSION', usedBy: command('AT_SetExpression') },
  { since: 17, what: 'JSON_TABLE', usedBy: node('JsonTable') },
  { since: 17, what: 'JSON_VALUE, JSON_QUERY or JSON_EXISTS', usedBy: node('JsonFuncExpr') },
  { since: 17, what: 'MERGE with RETURNING', usedBy: node('MergeStmt', (merge) => merge.returningClause) },
  {
    since: 17,
    what: 'an exclusion constraint on a partitioned table',
    usedBy: onPartitioned(node('Constraint', (c) => c.contype === 'CONSTR_EXCLUSION')),
  },
  { since: 16, what: 'IS JSON', usedBy: node('JsonIsPredicate') },
  { since: 16, what: 'a subquery in FROM with no alias', usedBy: node('RangeSubselect', ({ alias }) => !alias) },
  { since: 16, what: 'STORAGE in a column definition', usedBy: node('ColumnDef', (column) => column.storage_name) },
  { since: 15, what: 'MERGE', usedBy: node('MergeStmt') },
  { since: 15, what: 'NULLS NOT DISTINCT', usedBy: node('Constraint', (c) => c.nulls_not_distinct) },
  { since: 15, what: 'NULLS NOT DISTINCT', usedBy: node('IndexStmt', (index) => index.nulls_not_distinct) },
  { since: 15, what: 'ON DELETE SET with a column list', usedBy: node('Constraint', (c) => c.fk_del_set_cols) },
  { since: 15, what: 'security_invoker', usedBy: option('security_invoker') },
  { since: 14, what: 'CREATE OR REPLACE TRIGGER', usedBy: node('CreateTrigStmt', ({ replace }) => replace) },
  { since: 14, what: 'DETACH PARTITION CONCURRENTLY', usedBy: node('PartitionCmd', ({ concurrent }) => concurrent) },
  { since: 14, what: 'a SQL-standard function body', usedBy: node('CreateFunctionStmt', (fn) => fn.sql_body) },
  { since: 14, what: 'COMPRESSION', usedBy: node('ColumnDef', ({ compression }) => compression) },
  { since: 14, what: 'COMPRESSION', usedBy: command('AT_SetCompression') },
  { since: 13, what: 'DROP EXPRESSION', usedBy: command('AT_DropExpression') },
  { since: 12, what: 'a generated column', usedBy: node('Constraint', (c) => c.contype === 'CONSTR_GENERATED') },
  { since: 12, what: 'REINDEX CONCURRENTLY', usedBy: option('concurrently') },
  {
    since: 12,
    what: '[NOT] MATERIALIZED',
    usedBy: node('CommonTableExpr', (cte) => cte.ctematerialized !== 'CTEMaterializeDefault'),
  },
  {
    since: 12,
    what: 'adding an enum value inside a transaction',
    usedBy: (tree, { inBlock }) => inBlock && node('AlterEnumStmt', (change) => !change.oldVal)(tree),
  },
  { since: 11, what: 'INCLUDE', usedBy: node('IndexStmt', (index) => index.indexIncludingParams) },
  { since: 11, what: 'a procedure', usedBy: node('CreateFunctionStmt', (fn) => fn.is_procedure) },
  ...Object.entries(FUNCTIONS_SINCE).flatMap(([since, names]) => names.map((name) => builtIn(Number(since), name))),
];

/** The newest feature that a statement uses, among those that came after `older` and no later than `newer`. */
export function featureBetween(use: Use, older: number, newer: number): VersionFeature | undefined {
  const { tree } = use.statement;
  return VERSION_FEATURES.filter(({ since }) => since > older && since <= newer)
    .toSorted((a, b) => b.since - a.since)
    .find((feature) => tree && feature.usedBy(tree, use));
}
