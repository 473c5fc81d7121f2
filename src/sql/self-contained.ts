import type { Catalog } from './catalog.js';
import { isPlannable } from './classify.js';
import type { Node } from './parse.js';
import { blockBody } from './routine.js';
import { relationKey } from './scope.js';
import { as, findAll, lastName, typeOf } from './walk.js';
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
const REDEFINING_WORDS = 'policy grant revoke security owner role rule event'.split(' ');
const DEFINING_WORDS = ['trigger', 'function', 'procedure', 'view'];

/**
 * Whether running a statement shows its effect, as for a query or a table's DDL. Running a GRANT or CREATE TRIGGER
 * does not: the effect is on other statements. `before` is the schema that it runs on.
 */
export function isSelfContained(tree: Node, before: Catalog): boolean {
  const body = blockBody(tree);
  if (body !== undefined)
    return ![...deepWords(body)].some((word) => [...REDEFINING_WORDS, ...DEFINING_WORDS].includes(word));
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

/** Whether a statement only defines views, triggers, and routines in SQL or PL/pgSQL, all of which a catalog shows. */
export function isDefinition(tree: Node): boolean {
  const body = blockBody(tree);
  if (body !== undefined) return ![...deepWords(body)].some((word) => REDEFINING_WORDS.includes(word));
  const routine = as(tree, 'CreateFunctionStmt');
  if (routine) {
    const language = findAll(routine.options, 'DefElem').find(({ defname }) => defname === 'language');
    const isRead = ['sql', 'plpgsql'].includes(as(language?.arg, 'String')?.sval?.toLowerCase() ?? 'sql');
    return isRead && lastName(routine.returnType?.names) !== 'event_trigger';
  }
  const commands = findAll(as(tree, 'AlterTableStmt'), 'AlterTableCmd');
  if (commands.length > 0) return commands.every(({ subtype = '' }) => subtype.includes('Trig'));
  const object = as(tree, 'DropStmt')?.removeType ?? as(tree, 'RenameStmt')?.renameType;
  return object === 'OBJECT_TRIGGER' || ['ViewStmt', 'CreateTrigStmt', 'AlterFunctionStmt'].includes(typeOf(tree));
}
