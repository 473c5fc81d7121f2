import { columnsIn } from '../../clone-provisioning/data/generate/mentions.js';
import { checksOf } from '../search/aim/schema-model.js';
import type { Catalog } from '../../sql/catalog.js';
import type { Dataset, Field, Value } from '../search/model/model.js';
import type { Random } from '../search/model/random.js';
import { fits, valueFamily } from '../search/values/value.js';
import type { Aimed } from './aim.js';
import { isOfToken, lastWordOf, nameOf, type Claim } from './claims.js';
import { MARKED_NUMBER } from './probes.js';
import type { Caller } from './whose.js';

/** The roles that an API gives to a request with no token, and to anyone who has signed up. */
const ANONYMOUS = /(^|_)(anon|anonymous|guest|visitor|public)(_|$)/i;
export const isAnonymous = (role: string): boolean => ANONYMOUS.test(role);
export const isApiRole = (role: string): boolean => isAnonymous(role) || role === 'authenticated';

/** Anyone can have these, or set them. */
const ORDINARY =
  /^(user_metadata|aal|amr|aud|exp|iat|iss|is_anonymous|session_id|request\.(headers|cookies|method|path)|realtime)\b/;
const PRINCIPAL = /^sub$|(^|_)(ids?|uuid|email|user|username|tenant|org|organization|account)$/i;

/** Whether a claim says who the caller is, where others say what they are. */
function isPrincipal(claim: Claim, { pool }: Field): boolean {
  const isCompared = pool.fields.some(({ column }) => column !== null) && !/role|permission/.test(lastWordOf(claim));
  return !nameOf(claim).startsWith('user_metadata') && (PRINCIPAL.test(lastWordOf(claim)) || isCompared);
}

function claimsIn({ model, claims }: Aimed): [Claim, Field][] {
  return claims.map((claim, at) => [claim, model.params[model.params.length - claims.length + at] as Field]);
}

export function valuesOfClaims(aimed: Aimed, { params }: Dataset): Value[] {
  return claimsIn(aimed).map(([, { index }]) => params[index] ?? null);
}

export function callerIn(aimed: Aimed, role: string, { params }: Dataset): Caller {
  const given = claimsIn(aimed).flatMap(([claim, field]) => {
    const value = params[field.index];
    return value ? [{ claim, field, value }] : [];
  });
  const keys = given.filter(({ claim, field }) => isPrincipal(claim, field));
  const isNamed = (value: string): boolean =>
    [...aimed.mentions.literals].some((text) => text.length > 4 && value.includes(text.replaceAll('%', '')));
  const args = params.slice(0, params.length - aimed.claims.length).flatMap((value) => value ?? []);
  // A caller who names their tenant in a header may as well name it in an argument.
  const isSelfDeclared = keys.some(({ claim }) => ORDINARY.test(nameOf(claim)));
  return {
    keys: [
      { value: role },
      ...(isSelfDeclared
        ? args.filter((_, at) => aimed.model.params[at]?.type.baseType === 'text').map((value) => ({ value }))
        : []),
      ...keys.flatMap(({ field: { pool, type }, value }) =>
        (type.isArray || valueFamily(type) === 'json' ? value.split(/[[\]{},:"\s]+/) : [value]).map((one) => ({
          value: one,
          pool,
        })),
      ),
    ],
    args,
    isPrivileged: given.some((one) => (keys.includes(one) ? isNamed(one.value) : !ORDINARY.test(nameOf(one.claim)))),
  };
}

/** Whether the role's sessions say who they act for by settings of their own, which may be forgotten. */
export function mayBeUnset({ claims }: Aimed, role: string): boolean {
  return role !== 'authenticated' && claims.some((claim) => !isOfToken(claim) && !ORDINARY.test(nameOf(claim)));
}

/** Gives a dataset a caller that the role can really have. */
export function chooseCaller(aimed: Aimed, role: string, dataset: Dataset, random: Random, hasIdentity: boolean): void {
  const isPlain = random.chance(0.5);
  for (const [claim, field] of claimsIn(aimed)) {
    const isKey = isPrincipal(claim, field);
    const isAbsent = isOfToken(claim) ? isAnonymous(role) : !hasIdentity;
    if (isAbsent || (isPlain && !isKey && !ORDINARY.test(nameOf(claim)))) dataset.params[field.index] = null;
    else if (isKey) dataset.params[field.index] ||= field.values.find(Boolean);
  }
}

/** Whether a dataset still has such a caller after it was made smaller. */
export function keepsCaller(aimed: Aimed, original: Dataset, smaller: Dataset): boolean {
  return claimsIn(aimed).every(([claim, field]) => {
    const [was, is] = [original.params[field.index], smaller.params[field.index]];
    return isPrincipal(claim, field) ? Boolean(was) === Boolean(is) : Boolean(was) || !is;
  });
}

/** Marks have as many digits each, so that none is part of another. */
const FIRST_MARK = 100;

/** Gives cells values of their own, so that they can be told in any result. One that is tested often keeps its value. */
export function markCells(dataset: Dataset, catalog: Catalog, random: Random): void {
  let count = 0;
  for (const { table, cells } of dataset.rows) {
    const checked = checksOf(table.table, catalog).flatMap(columnsIn);
    for (const { name, index, type, pool } of table.fields) {
      const isJoined = pool.fields.filter(({ column }) => column).length > 1;
      const isTested =
        checked.includes(name) ||
        type.domainChecks.length > 0 ||
        pool.fields.length > 1 ||
        pool.hints.some(({ literals }) => literals.length > 0);
      if (isJoined || type.isArray || cells[index] === undefined || (isTested && random.chance(0.7))) continue;
      const isNumber = ['integer', 'decimal'].includes(valueFamily(type)) && !/id$/i.test(name);
      const mark =
        valueFamily(type) === 'text' ? `${name}-${FIRST_MARK + ++count}` : isNumber && String(MARKED_NUMBER + ++count);
      if (mark && fits(mark, type)) cells[index] = mark;
    }
  }
}

/** Storage keeps a file under its owner's id, or that of what it belongs to. */
export function fileUnderOwners(dataset: Dataset, random: Random): void {
  const ids = [...dataset.params, ...dataset.rows.flatMap(({ cells }) => cells)].filter(
    (value) => value?.length === 36,
  );
  dataset.rows.forEach(({ table, cells }, at) => {
    const indexOf = (name: string): number => table.fields.find((field) => field.name === name)?.index ?? -1;
    if (
      table.table.key !== 'storage.objects' ||
      ids.length === 0 ||
      (cells[indexOf('name')]?.includes('/') && random.chance(0.3))
    )
      return;
    const owner = (cells[indexOf('owner')] ??= random.pick(ids));
    cells[indexOf('owner_id')] = owner;
    cells[indexOf('name')] = `${random.chance(0.7) ? owner : random.pick(ids)}/file-${at}.png`;
  });
}
