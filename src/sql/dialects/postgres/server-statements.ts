import type { Node } from '../../parse.js';
import { holdsPhrase, opensWith } from '../../phrases.js';
import { as, findAll, lastName, literalText, names, typeOf } from '../../walk.js';
import { openingOf } from '../../words.js';

const STATEMENTS = new Set(
  `CreateRole AlterRole DropRole GrantRole ReassignOwned DropOwned AlterDefaultPrivileges AlterOwner Createdb Dropdb
  AlterDatabase AlterDatabaseRefreshColl AlterSystem CreateTableSpace DropTableSpace AlterTableSpaceOptions
  AlterTableMoveAll CreatePublication AlterPublication CreateSubscription AlterSubscription DropSubscription
  CreateEventTrig AlterEventTrig SecLabel AlterExtension AlterExtensionContents CreatePLang CheckPoint Load`
    .split(/\s+/)
    .map((name) => `${name}Stmt`),
);

const OBJECTS = new Set(
  `ROLE DATABASE TABLESPACE PUBLICATION SUBSCRIPTION EVENT_TRIGGER EXTENSION LANGUAGE PARAMETER_ACL FDW FOREIGN_SERVER
  LARGEOBJECT`
    .split(/\s+/)
    .map((name) => `OBJECT_${name}`),
);

/** Settings that need privilege, that only some versions know, or that would undo the clone's own. */
const SETTINGS = new Set(
  `role session_authorization session_replication_role default_tablespace temp_tablespaces default_with_oids
  transaction_timeout idle_in_transaction_session_timeout statement_timeout client_encoding row_security
  default_table_access_method deadlock_timeout lc_messages temp_file_limit allow_system_table_mods`.split(/\s+/),
);

function isServerSetting(name: string): boolean {
  return SETTINGS.has(name.toLowerCase()) || /^(log|track)_/i.test(name);
}

/** `pg_dump` empties the path, and qualifies every name. The functions that it dumps may not. */
function emptiesSearchPath(tree: Node): boolean {
  const call = as(as(as(tree, 'SelectStmt')?.targetList?.[0], 'ResTarget')?.val, 'FuncCall');
  if (lastName(call?.funcname) !== 'set_config') return false;
  const [name, value] = (call?.args ?? []).map(literalText);
  return name === 'search_path' ? value === '' : isServerSetting(name ?? '');
}

/** Whether a statement is about the server, its roles or its replication, and leaves tables and queries alone. */
export function isServerBusiness(tree: Node): boolean {
  if (STATEMENTS.has(typeOf(tree)) || emptiesSearchPath(tree)) return true;
  if ('VariableSetStmt' in tree) return isServerSetting(tree.VariableSetStmt.name ?? '');
  const described = as(tree, 'CommentStmt') ?? as(tree, 'GrantStmt');
  if (as(tree, 'CommentStmt')?.objtype === 'OBJECT_SCHEMA') return true;
  if ('GrantStmt' in tree && isOnSystemObject(tree)) return true;
  const kind =
    described?.objtype ??
    as(tree, 'DropStmt')?.removeType ??
    as(tree, 'RenameStmt')?.renameType ??
    as(tree, 'AlterObjectSchemaStmt')?.objectType;
  if (OBJECTS.has(kind ?? '')) return true;
  // Only a superuser may switch off the triggers behind foreign keys.
  const commands = findAll(tree, 'AlterTableCmd');
  return commands.length > 0 && commands.every(({ subtype }) => /^AT_(Enable|Disable)TrigAll$/.test(subtype ?? ''));
}

/** Of those, the ones that do more than set a session up, describe an object or say who owns and may use it. */
export function actsOnServer(tree: Node): boolean {
  const harmless = ['VariableSet', 'Select', 'Comment', 'Grant', 'AlterOwner', 'AlterDefaultPrivileges'];
  return isServerBusiness(tree) && !harmless.some((name) => `${name}Stmt` in tree);
}

function isOnSystemObject(tree: Node): boolean {
  const relations = findAll(tree, 'RangeVar').map(({ relname }) => relname ?? '');
  const functions = findAll(tree, 'ObjectWithArgs').flatMap(({ objname }) => names(objname));
  return [...relations, ...functions].some((name) => name.startsWith('pg_'));
}

/** The same question for the opening words of a command that a DO block puts together, which can't be parsed. */
export function isServerCommand(opening: string): boolean {
  const words = openingOf(opening);
  const subjects = ['role|user|group|database|system|publication', 'default privileges', 'event trigger'];
  return (
    opensWith(words, 'grant|revoke', ...subjects.map((subject) => `create|alter|drop ${subject}`)) ||
    (words[0] === 'alter' && holdsPhrase(words, 'owner to'))
  );
}
