import type { Catalog } from './catalog.js';
import { isPlannable } from './classify.js';
import type { Node } from './parse.js';
import { blockBody } from './routine.js';
import { relationKey } from './scope.js';
import { as, findAll, typeOf } from './walk.js';
import { deepWords } from './words.js';

// Allow lists, so that a kind of statement that is not thought of here needs a check of its own.
const KINDS =
  `Create CreateTableAs Index CreateStats CreateSchema CreateExtension CreateSeq AlterSeq CreateEnum AlterEnum
  CompositeType CreateRange CreateDomain AlterDomain Comment Copy Truncate RefreshMatView Reindex Cluster Vacuum Lock
  Explain Transaction ConstraintsSet VariableSet VariableShow Notify Listen Unlisten Prepare Execute Deallocate
  DeclareCursor Fetch ClosePortal Call`.split(/\s+/);
const OBJECTS =
  `TABLE COLUMN TABCONSTRAINT INDEX SEQUENCE VIEW MATVIEW TYPE ATTRIBUTE DOMAIN DOMCONSTRAINT SCHEMA FUNCTION
  PROCEDURE ROUTINE AGGREGATE EXTENSION STATISTIC_EXT`.split(/\s+/);
const TABLE_COMMANDS =
  `AddColumn DropColumn ColumnDefault AlterColumnType SetNotNull DropNotNull AddConstraint DropConstraint
  AlterConstraint ValidateConstraint AddIdentity SetIdentity DropIdentity SetExpression DropExpression SetStatistics
  SetOptions ResetOptions SetStorage SetCompression SetRelOptions ResetRelOptions SetTableSpace SetAccessMethod SetLogged
  ClusterOn DropCluster DropOids ReplicaIdentity AttachPartition DetachPartition DetachPartitionFinalize`.split(/\s+/);
/** A block that has none of these can't redefine what other statements do. */
const REDEFINING_WORDS = 'policy grant revoke security owner role trigger rule function procedure view'.split(' ');

/**
 * Whether running a statement shows its effect, as for a query or a table's DDL. Running a GRANT or CREATE TRIGGER
 * does not: the effect is on other statements. `before` is the schema that it runs on.
 */
export function isSelfContained(tree: Node, before: Catalog): boolean {
  const body = blockBody(tree);
  if (body !== undefined) return ![...deepWords(body)].some((word) => REDEFINING_WORDS.includes(word));
  const view = as(tree, 'ViewStmt')?.view;
  if (view) return !before.tables.some(({ key }) => key === relationKey(view, before));
  const alter = as(tree, 'AlterTableStmt');
  if (alter) {
    const isKnown = findAll(alter, 'AlterTableCmd').every(({ subtype = '' }) =>
      TABLE_COMMANDS.includes(subtype.slice(3)),
    );
    return isKnown && alter.objtype !== 'OBJECT_VIEW';
  }
  const object =
    as(tree, 'DropStmt')?.removeType ??
    as(tree, 'RenameStmt')?.renameType ??
    as(tree, 'AlterObjectSchemaStmt')?.objectType;
  if (object) return OBJECTS.includes(object.slice('OBJECT_'.length));
  return isPlannable(tree) || KINDS.some((kind) => typeOf(tree) === `${kind}Stmt`);
}
