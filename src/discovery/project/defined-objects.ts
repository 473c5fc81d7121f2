import type { Node } from '../../sql/parse.js';
import { as, findAll, lastName, names } from '../../sql/walk.js';
import { wordsOf } from '../../sql/words.js';
import type { SchemaGap } from './schema-project.js';

type Defined = Pick<SchemaGap, 'objects' | 'table' | 'mayDefine'>;

/** Stands for a table's unique keys in `mayDefine`, since an ON CONFLICT error names none. */
export const UNIQUE_KEY = '(unique key)';

/** Stands for a column's type in `mayDefine`, when a change of it could not be made. */
export function typeOfColumn(column: string): string {
  return `(type of ${column.toLowerCase()})`;
}

function createdName(tree: Node): string | undefined {
  const relation =
    as(tree, 'CreateStmt')?.relation ??
    as(tree, 'CreateForeignTableStmt')?.base?.relation ??
    as(tree, 'ViewStmt')?.view ??
    as(tree, 'CreateTableAsStmt')?.into?.rel ??
    as(tree, 'SelectStmt')?.intoClause?.rel ??
    as(tree, 'CreateSeqStmt')?.sequence ??
    as(tree, 'CompositeTypeStmt')?.typevar ??
    as(tree, 'AlterObjectSchemaStmt')?.relation;
  const dotted =
    as(tree, 'CreateFunctionStmt')?.funcname ??
    as(tree, 'CreateEnumStmt')?.typeName ??
    as(tree, 'AlterEnumStmt')?.typeName ??
    as(tree, 'CreateRangeStmt')?.typeName ??
    as(tree, 'CreateDomainStmt')?.domainname ??
    as(tree, 'CreateOpClassStmt')?.opclassname ??
    as(tree, 'DefineStmt')?.defnames;
  return (
    relation?.relname ??
    names(dotted).at(-1) ??
    as(tree, 'CreateSchemaStmt')?.schemaname ??
    as(tree, 'CreateForeignServerStmt')?.servername
  );
}

function tableParts(table: string | undefined, parts: (string | undefined)[], unique = false): Defined {
  return { objects: parts.filter((name) => name !== undefined), table, ...(unique && { mayDefine: [UNIQUE_KEY] }) };
}

/** What is missing when this statement could not be run. */
export function definedBy(sql: string, tree: Node | null): Defined {
  if (!tree || 'DoStmt' in tree) return { objects: [], mayDefine: wordsOf(sql) };
  const created = createdName(tree);
  if (created) return { objects: [created] };
  if ('IndexStmt' in tree) {
    const { relation, idxname, unique } = tree.IndexStmt;
    return tableParts(relation?.relname, [idxname], unique);
  }
  if ('CreateTrigStmt' in tree)
    return tableParts(tree.CreateTrigStmt.relation?.relname, [tree.CreateTrigStmt.trigname]);
  if ('CreatePolicyStmt' in tree) {
    return tableParts(tree.CreatePolicyStmt.table?.relname, [tree.CreatePolicyStmt.policy_name]);
  }
  if ('RenameStmt' in tree) {
    const { relation, subname, newname } = tree.RenameStmt;
    return tableParts(subname && relation?.relname, [newname]);
  }
  if (!('AlterTableStmt' in tree)) return { objects: [] };
  const retyped = findAll(tree, 'AlterTableCmd').filter(({ subtype }) => subtype === 'AT_AlterColumnType');
  if (retyped.length > 0 && retyped.length === tree.AlterTableStmt.cmds?.length) {
    return {
      objects: [],
      table: tree.AlterTableStmt.relation?.relname,
      mayDefine: retyped.map(({ name = '' }) => typeOfColumn(name)),
    };
  }
  const constraints = findAll(tree, 'Constraint');
  return tableParts(
    tree.AlterTableStmt.relation?.relname,
    [...findAll(tree, 'ColumnDef').map(({ colname }) => colname), ...constraints.map(({ conname }) => conname)],
    constraints.some(({ contype }) => contype === 'CONSTR_UNIQUE' || contype === 'CONSTR_PRIMARY'),
  );
}

/** What this statement drops or renames away, so that it would be gone from a complete schema too. */
export function removedBy(tree: Node | null): { name: string; table?: string }[] {
  const dropped = (as(tree, 'DropStmt')?.objects ?? []).map((object) => {
    const parts = as(object, 'List')?.items ?? as(object, 'ObjectWithArgs')?.objname ?? as(object, 'TypeName')?.names;
    return { name: lastName(parts ?? [object]) };
  });
  const { relation, cmds } = as(tree, 'AlterTableStmt') ?? {};
  const parts = findAll(cmds, 'AlterTableCmd')
    .filter(({ subtype }) => subtype === 'AT_DropColumn' || subtype === 'AT_DropConstraint')
    .map(({ name = '' }) => ({ name, table: relation?.relname }));
  const rename = as(tree, 'RenameStmt');
  const from = rename?.relation?.relname;
  const renamed = from ? [rename.subname ? { name: rename.subname, table: from } : { name: from }] : [];
  return [...dropped, ...parts, ...renamed];
}
