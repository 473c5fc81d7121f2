import { tryParse, type Node } from '../../sql/parse.js';
import { quoteLiteral } from '../../sql/quote.js';
import { SpanFinder, trySpans } from '../../sql/spans.js';
import { applyEdits, type TextEdit } from '../../sql/text-edits.js';
import { as, lastName, literalText, walk } from '../../sql/walk.js';
import { arrayElements } from '../search/values/value.js';

/** Where PostgREST and Supabase put a request's token. */
export const TOKEN = 'request.jwt.claims';
/** Older versions set each claim on its own. */
const CLAIM_PREFIX = 'request.jwt.claim.';
const NAMES_ROLE = ['SVFOP_CURRENT_USER', 'SVFOP_CURRENT_ROLE', 'SVFOP_SESSION_USER', 'SVFOP_USER'];

/** A part of the caller's identity: a setting, or a path into the JSON that a setting holds. */
export interface Claim {
  setting: string;
  path: string[];
  /** The short name of the type that it is read as. */
  type: string;
}

export const nameOf = ({ setting, path }: Claim): string => (setting === TOKEN ? path : [setting, ...path]).join('.');
export const isOfToken = ({ setting }: Claim): boolean => setting === TOKEN || setting.startsWith(CLAIM_PREFIX);
export const lastWordOf = (claim: Claim): string => nameOf(claim).split('.').at(-1) ?? '';

function along(node: Node): Claim | null {
  const { kind, name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
  const [operator, key] = [lastName(name), literalText(rexpr)];
  if (kind === 'AEXPR_NULLIF') return claimOf(lexpr);
  const from = ['->', '->>', '#>', '#>>'].includes(operator) && key ? claimOf(lexpr) : null;
  if (!from || !key) return null;
  const path = [...from.path, ...(operator[0] === '#' ? arrayElements(key) : [key])];
  return { setting: from.setting, path, type: operator.endsWith('>>') ? 'text' : 'jsonb' };
}

/** The claim that an expression is, through casts and the usual guards against an unset one. */
function claimOf(node: Node | undefined): Claim | null {
  if (!node) return null;
  if ('TypeCast' in node) {
    const { arg, typeName } = node.TypeCast;
    const inner = claimOf(arg);
    const type = `${typeName?.arrayBounds ? '_' : ''}${lastName(typeName?.names)}`;
    return inner && (type === 'text' && inner.type !== 'jsonb' ? inner : { ...inner, type });
  }
  if ('CoalesceExpr' in node) return (node.CoalesceExpr.args ?? []).map(claimOf).findLast(Boolean) ?? null;
  const { targetList, fromClause } = as(as(node, 'SubLink')?.subselect, 'SelectStmt') ?? {};
  if (targetList?.length === 1 && !fromClause) return claimOf(as(targetList[0], 'ResTarget')?.val);
  const call = as(node, 'FuncCall');
  const setting = lastName(call?.funcname) === 'current_setting' ? literalText(call?.args?.[0]) : null;
  return setting?.includes('.') ? { setting: setting.toLowerCase(), path: [], type: 'text' } : along(node);
}

/** The claims that some statements read. Each is searched as a parameter, numbered after those that are `taken`. */
export class Claims {
  readonly all: Claim[] = [];

  constructor(private readonly taken: number) {}

  /** Its parameter's number. A claim that is cast anywhere must be valid for that type everywhere. */
  add(claim: Claim): number {
    const known = this.all.find((one) => nameOf(one) === nameOf(claim));
    if (known?.type === 'text') known.type = claim.type;
    return this.taken + (known ? this.all.indexOf(known) + 1 : this.all.push(claim));
  }

  /** The statement with a parameter for each claim, and the role's name wherever that is asked for. */
  asParameters(sql: string, role: string): string {
    const spans = new SpanFinder(sql);
    const edits: TextEdit[] = [];
    walk(tryParse(sql), (node) => {
      const claim = claimOf(node);
      const isRole = claim
        ? isOfToken(claim) && claim.path.length < 2 && lastWordOf(claim) === 'role'
        : NAMES_ROLE.includes(as(node, 'SQLValueFunction')?.op ?? '');
      const isWhole = claim?.setting === TOKEN && claim.path.length === 0;
      const span = isRole || (claim && !isWhole) ? trySpans(() => spans.expression(node)) : null;
      if (!span) return true;
      const isText = lastName(as(node, 'TypeCast')?.typeName?.names) === 'text' || claim?.type === 'text';
      edits.push({
        ...span,
        text: claim && !isRole ? `($${this.add(claim)}${isText ? '::text' : ''})` : quoteLiteral(role),
      });
      return false;
    });
    return applyEdits(sql, edits);
  }
}

function withValue(
  document: Record<string, unknown>,
  [key = '', ...rest]: string[],
  value: unknown,
): Record<string, unknown> {
  const inner = Object.hasOwn(document, key) && typeof document[key] === 'object' ? document[key] : {};
  return { ...document, [key]: rest.length > 0 ? withValue(inner as Record<string, unknown>, rest, value) : value };
}

/** The settings of a session whose claims have these values. One with no value is empty, as after a pooled session. */
export function settingsOf(claims: Claim[], values: (string | null)[], role: string): Record<string, string> {
  const settings = new Map<string, string>();
  const documents = new Map<string, Record<string, unknown>>(claims.some(isOfToken) ? [[TOKEN, { role }]] : []);
  claims.forEach((claim, at) => {
    const { setting, path, type } = claim;
    const value = values[at] ?? null;
    if (path.length === 0) settings.set(setting, value ?? '');
    if (setting.startsWith(CLAIM_PREFIX)) settings.set(`${CLAIM_PREFIX}role`, role);
    if (path.length === 0) return;
    const document = documents.get(setting) ?? {};
    documents.set(
      setting,
      value === null ? document : withValue(document, path, type.startsWith('json') ? JSON.parse(value) : value),
    );
  });
  return Object.fromEntries([...settings, ...[...documents].map(([name, one]) => [name, JSON.stringify(one)])]);
}
