import type { RangeVar } from 'libpg-query';
import { findTable, type Catalog } from '../../../sql/catalog.js';
import type { Node } from '../../../sql/parse.js';
import { opensWith } from '../../../sql/phrases.js';
import { as, findAll, lastName, literalText, names, typeOf } from '../../../sql/walk.js';
import { openingOf } from '../../../sql/words.js';

/** What a statement of a data script is for. */
export type Role =
  | 'rows'
  | 'noise'
  | 'setting'
  | 'sequence'
  | 'stop triggers'
  | 'roll back'
  /** It creates or drops a table that the schema has, so the script states the schema again. */
  | 'restates schema'
  | 'schema';

/** The settings that change what a script's text means. */
export const KEPT_SETTINGS = ['search_path', 'timezone', 'datestyle', 'intervalstyle', 'standard_conforming_strings'];

const NOISE =
  /^(Grant|Vacuum|Comment|SecLabel|Lock|ConstraintsSet|CheckPoint|RefreshMatView|AlterOwner|AlterDefault|\w+Role|Createdb|Dropdb|AlterDatabase|Discard)/;
const ROWS = /^(Insert|Update|Delete|Merge|Truncate|Do|Call|Copy|Prepare|Execute|Deallocate)Stmt$/;

function settingRole(name: string, value: string | null | undefined): Role {
  if (name === 'session_replication_role') return value === 'replica' ? 'stop triggers' : 'noise';
  // pg_dump empties the path and writes every name in full, but functions in CHECKs may still need it.
  if (name === 'search_path' && value === '') return 'noise';
  return KEPT_SETTINGS.includes(name.toLowerCase()) || name.includes('.') ? 'setting' : 'noise';
}

function selectRole(tree: Node): Role {
  const [call] = findAll(as(tree, 'SelectStmt')?.targetList, 'FuncCall');
  const [name, first, second] = [lastName(call?.funcname), ...(call?.args ?? []).map(literalText)];
  if (name === 'set_config') return settingRole(first ?? '', second);
  if (['lo_create', 'lo_open', 'lowrite', 'lo_close'].includes(name)) return 'noise';
  return name === 'setval' ? 'sequence' : 'rows';
}

function alterRole(tree: Node): Role {
  const kinds = findAll(tree, 'AlterTableCmd').map(({ subtype = '' }) => subtype);
  if (kinds.every((kind) => kind.startsWith('AT_DisableTrig'))) return 'stop triggers';
  return kinds.every((kind) => /^AT_(Enable\w*Trig|ChangeOwner)/.test(kind)) ? 'noise' : 'schema';
}

/** `tree` is null for DuckDB's own syntax. */
export function roleOf(sql: string, tree: Node | null, catalog: Catalog): Role {
  if (!tree) return opensWith(openingOf(sql, 1), 'create|alter|drop') ? 'schema' : 'rows';
  const isKnown = ({ relname = '', schemaname }: RangeVar): boolean => Boolean(findTable(catalog, relname, schemaname));
  if (as(tree, 'DeleteStmt')?.relation?.relname?.startsWith('sqlite_')) return 'noise';
  if ('SelectStmt' in tree) return selectRole(tree);
  if ('AlterTableStmt' in tree) return alterRole(tree);
  if ('AlterSeqStmt' in tree) return findAll(tree, 'DefElem')[0]?.defname === 'restart' ? 'sequence' : 'schema';
  if ('VariableSetStmt' in tree)
    return settingRole(tree.VariableSetStmt.name ?? '', literalText(tree.VariableSetStmt.args?.[0]));
  if ('TransactionStmt' in tree) return tree.TransactionStmt.kind?.includes('ROLLBACK') ? 'roll back' : 'noise';
  const created = as(tree, 'CreateStmt')?.relation ?? as(tree, 'CreateTableAsStmt')?.into?.rel;
  if (created) return created.relpersistence === 't' ? 'rows' : isKnown(created) ? 'restates schema' : 'schema';
  const drop = as(tree, 'DropStmt');
  if (drop?.removeType === 'OBJECT_SCHEMA') return 'restates schema';
  const dropped = (drop?.objects ?? []).map((object) => names(as(object, 'List')?.items).reverse());
  if (dropped.some(([relname, schemaname]) => isKnown({ relname, schemaname }))) return 'restates schema';
  return NOISE.test(typeOf(tree)) ? 'noise' : ROWS.test(typeOf(tree)) ? 'rows' : 'schema';
}
