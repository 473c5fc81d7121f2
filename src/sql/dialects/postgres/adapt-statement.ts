import { tokenize, tryParse, tryParseExpression, tryParsePlPgSql, type Node, type Token } from '../../parse.js';
import { quoteLiteral, quoteName } from '../../quote.js';
import { splitStatements } from '../../split.js';
import { applyEdits, type TextEdit } from '../../text-edits.js';
import { as, findAll, lastName, literalText, typeOf, type NodeBody, bodyOf } from '../../walk.js';
import { isServerBusiness, isServerCommand } from './server-statements.js';

export interface ExtensionRequest {
  name: string;
  schema?: string;
}

/** A statement of a user's script as an unprivileged session can run it. */
export interface Adapted {
  /** Null when nothing is left to run. */
  sql: string | null;
  /** To be created first, with privilege. */
  extensions: ExtensionRequest[];
}

function options(nodes: Node[] | undefined): Map<string, Node | undefined> {
  return new Map(findAll(nodes, 'DefElem').map(({ defname, arg }) => [defname ?? '', arg]));
}

/** Replaces the token at `location` and the `more` that follow it. */
function replaceTokens(tokens: Token[], location: number | undefined, text: string, more = 0): TextEdit[] {
  const at = tokens.findIndex(({ start }) => start === location);
  const [first, last] = [tokens[at], tokens[at + more]];
  return first && last ? [{ start: first.start, end: last.end, text }] : [];
}

/** Replaces each run of these keywords, where `*` is any one token. */
function replaceWords(tokens: Token[], phrase: string, text: string): TextEdit[] {
  const words = phrase.split(' ');
  return tokens
    .filter((_, at) => words.every((word, i) => word === '*' || tokens[at + i]?.text.toLowerCase() === word))
    .flatMap(({ start }) => replaceTokens(tokens, start, text, words.length - 1));
}

function dropTypeModifiers(tokens: Token[], modifier: Node): TextEdit[] {
  const { location } = bodyOf<{ location?: number }>(modifier);
  const open = tokens.findIndex(({ start }) => start === location) - 1;
  const close = tokens.findIndex(({ text }, at) => at > open && text === ')');
  return replaceTokens(tokens, tokens[open]?.start, '', close - open);
}

/** Types in a column definition or a cast, which the tree holds without a wrapper. */
function typeNames(tree: Node): NodeBody<'TypeName'>[] {
  const holders = [...findAll(tree, 'ColumnDef'), ...findAll(tree, 'TypeCast'), ...findAll(tree, 'CreateDomainStmt')];
  return holders.flatMap(({ typeName }) => typeName ?? []);
}

const MAY_NEED_EDITS = /\b(owner|grant|revoke|policy|authorization|tablespace|force|leakproof)\b/i;

function editsFor(sql: string, tree: Node, standIns: ReadonlySet<string>): TextEdit[] {
  const types = standIns.size > 0 ? typeNames(tree).filter((type) => standIns.has(lastName(type.names))) : [];
  if (types.length === 0 && !MAY_NEED_EDITS.test(sql)) return [];
  const tokens = tokenize(sql).filter(({ kind }) => kind !== 'comment');
  const roles = (specs: NodeBody<'RoleSpec'>[], text: string): TextEdit[] =>
    specs.flatMap(({ location }) => replaceTokens(tokens, location, text));
  const edits = types.flatMap(({ typmods }) => (typmods?.[0] ? dropTypeModifiers(tokens, typmods[0]) : []));

  if ('GrantStmt' in tree) {
    edits.push(...replaceWords(tokens, 'with grant option', ''), ...replaceWords(tokens, 'granted by *', ''));
  }
  if ('GrantStmt' in tree || 'CreatePolicyStmt' in tree || 'AlterPolicyStmt' in tree) {
    edits.push(...roles(findAll(tree, 'RoleSpec'), 'PUBLIC'));
  }
  if (as(options(as(tree, 'CreateFunctionStmt')?.options).get('leakproof'), 'Boolean')?.boolval) {
    edits.push(...replaceWords(tokens, 'leakproof', ''));
  }
  for (const { newowner } of findAll(tree, 'AlterTableCmd')) {
    if (newowner) edits.push(...roles([newowner], 'CURRENT_USER'));
  }
  // The clone's session owns every table, so forced row security would hide rows from every check.
  if (findAll(tree, 'AlterTableCmd').some(({ subtype }) => subtype === 'AT_ForceRowSecurity')) {
    edits.push(...replaceWords(tokens, 'force row', 'NO FORCE ROW'));
  }
  if (/"(tablespacename|tableSpace|tableSpaceName|indexspace|AT_SetTableSpace)"/.test(JSON.stringify(tree))) {
    edits.push(...replaceWords(tokens, 'tablespace *', 'TABLESPACE pg_default'));
  }
  return edits;
}

/** The SQL statements and EXECUTE expressions of a PL/pgSQL tree, in order. */
function* blockParts(value: unknown): Generator<{ text: string; dynamic: boolean }> {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    const dynamic = key === 'PLpgSQL_stmt_dynexecute';
    if (!dynamic && key !== 'PLpgSQL_stmt_execsql') yield* blockParts(child);
    else {
      const part = child as Record<string, { PLpgSQL_expr?: { query?: string } } | undefined>;
      yield { text: (part.sqlstmt ?? part.query)?.PLpgSQL_expr?.query ?? '', dynamic };
    }
  }
}

/** Adapts the expression of an EXECUTE: wholly when it is a constant, or else by its opening words. */
function adaptCommand(expression: string, standIns: ReadonlySet<string>): Adapted {
  const tree = tryParseExpression(expression);
  const constant = literalText(tree ?? undefined);
  if (!constant) {
    const opening = findAll(tree, 'A_Const')[0]?.sval?.sval ?? '';
    return { sql: isServerCommand(opening) ? "'SELECT 1'" : expression, extensions: [] };
  }
  const parts = splitStatements(constant).map((piece) => ({
    piece,
    ...adaptStatement(piece.sql, piece.tree, standIns),
  }));
  const isSame = parts.every(({ piece, sql }) => sql === piece.sql);
  return {
    sql: isSame ? expression : quoteLiteral(parts.map(({ sql }) => sql ?? 'SELECT 1').join(';')),
    extensions: parts.flatMap(({ extensions }) => extensions),
  };
}

/** DO blocks are where scripts create roles and extensions "if they don't exist". */
function adaptBlock(sql: string, block: NodeBody<'DoStmt'>, standIns: ReadonlySet<string>): Adapted {
  const body = as(options(block.args).get('as'), 'String')?.sval ?? '';
  const [edits, extensions]: [TextEdit[], ExtensionRequest[]] = [[], []];
  let from = 0;
  for (const { text, dynamic } of blockParts(tryParsePlPgSql(sql))) {
    const start = body.indexOf(text, from);
    if (start < 0 || text === '') continue;
    from = start + text.length;
    const inner = dynamic ? adaptCommand(text, standIns) : adaptStatement(text, tryParse(text), standIns);
    extensions.push(...inner.extensions);
    if (inner.sql !== text) edits.push({ start, end: from, text: inner.sql ?? 'NULL' });
  }
  return { sql: edits.length > 0 ? `DO ${quoteLiteral(applyEdits(body, edits))}` : sql, extensions };
}

/** The application's sessions get a `search_path` that is set on its database or role, so ours must too. */
function adaptDefaultSetting(tree: Node): string | null {
  const setting = (as(tree, 'AlterDatabaseSetStmt') ?? as(tree, 'AlterRoleSetStmt'))?.setstmt;
  if (setting?.name !== 'search_path' || !setting.args) return null;
  const path = setting.args.map((schema) => quoteName(literalText(schema) ?? '')).join(', ');
  // Which of several roles the application uses is unknown, so a role's schemas are only added.
  const before = 'AlterRoleSetStmt' in tree ? "current_setting('search_path') || ', ' || " : '';
  return `DO ${quoteLiteral(`BEGIN PERFORM set_config('search_path', ${before}${quoteLiteral(path)}, false); END`)}`;
}

function adaptSchema(
  sql: string,
  { schemaname, authrole, schemaElts, if_not_exists }: NodeBody<'CreateSchemaStmt'>,
): string {
  const name = schemaname ?? authrole?.rolename;
  if (!name || (!authrole && name !== 'public')) return sql;
  if (schemaElts) return applyEdits(sql, replaceTokens(tokenize(sql), authrole?.location, 'CURRENT_USER'));
  return `CREATE SCHEMA ${if_not_exists || name === 'public' ? 'IF NOT EXISTS ' : ''}${quoteName(name)}`;
}

/**
 * Maps roles, owners, grants, tablespaces and extensions onto a clone that has one unprivileged role.
 * `standIns` names the types that stand in for a missing extension's, which take no modifiers.
 */
export function adaptStatement(sql: string, tree: Node | null, standIns: ReadonlySet<string>): Adapted {
  const plain = (text: string | null): Adapted => ({ sql: text, extensions: [] });
  if (!tree) return plain(sql);
  if ('CreateExtensionStmt' in tree) {
    const { extname: name = '', options: list } = tree.CreateExtensionStmt;
    const schema = as(options(list).get('schema'), 'String')?.sval;
    return { sql: null, extensions: name === 'plpgsql' ? [] : [{ name, schema }] };
  }
  if ('DoStmt' in tree) return adaptBlock(sql, tree.DoStmt, standIns);
  if ('CreateSchemaStmt' in tree) return plain(adaptSchema(sql, tree.CreateSchemaStmt));
  if (['AlterDatabaseSetStmt', 'AlterRoleSetStmt'].includes(typeOf(tree))) return plain(adaptDefaultSetting(tree));
  if (isServerBusiness(tree)) return plain(null);
  return plain(applyEdits(sql, editsFor(sql, tree, standIns)));
}
