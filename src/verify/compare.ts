import type { Testbed } from '../clone-provisioning/testbed.js';
import { counted } from '../schemas/counted.js';
import type { Rows } from '../schemas/rows.js';
import { tryParse } from '../sql/parse.js';
import { tablesOf } from '../sql/tables.js';
import { ALWAYS_EMPTY, compareOnClone, reshaped } from './compare-on.js';
import type { CompareOptions, Pair } from './run/pair.js';
import { bothAlwaysEmpty } from './run/always-empty.js';
import { preparePair, type PreparedPair } from './run/prepare-pair.js';
import { confirmOnFreshClone } from './search/confirm.js';
import { findDifference, type SearchResult } from './search/find-difference.js';
import { same, stoppedBy, unverifiable } from './run/verdict.js';
import { different } from './diff/different.js';

function compareOnRows(testbed: Testbed, pair: Pair, options: CompareOptions): Promise<Rows> {
  const aimAt = [pair.before.sql, pair.after.sql];
  const trees = aimAt.map(tryParse);
  const tables = trees.includes(null)
    ? undefined
    : trees.flatMap((tree) => (tree ? tablesOf(tree, testbed.catalog) : []));
  return testbed.withRows({ size: 'small', tables, aimAt }, async (clone, origin) => ({
    ...(await compareOnClone(clone, testbed.catalog, pair, options)),
    origin,
  }));
}

/** The verdict of a search that found no difference. */
function nothingFound(pair: PreparedPair, search: SearchResult, isAlwaysEmpty: boolean): Rows {
  const { trials, loaded, reached, lastError, cutShort } = search;
  const columns = pair.before.columns.map(({ name }) => name);
  const extra = { trials, columns, origin: 'search' as const, ...(cutShort && { cut_short: true }) };
  const tried = `${counted(loaded, 'small database')} aimed at the two statements`;
  const ending = cutShort ? ', before the time ran out.' : '.';
  if (pair.before.columns.length !== pair.after.columns.length && !pair.effects) return reshaped(pair, trials);
  if (search.isLoosened) {
    const detail =
      "The new statement's result depends on a tie or an order that the old one fixed, so it may or may not match.";
    return unverifiable('nondeterministic', detail, extra);
  }
  if (reached > 0)
    return same(`No difference on ${tried}, ${reached.toLocaleString('en-US')} of which reached rows${ending}`, extra);
  if (isAlwaysEmpty) return same(ALWAYS_EMPTY, extra);
  if (lastError) return unverifiable('error', `No run got past an error: ${lastError.message}`, extra);
  return unverifiable(cutShort ? 'timeout' : 'no_rows', `Neither statement reached a row on ${tried}${ending}`, extra);
}

async function compareBySearch(testbed: Testbed, pair: Pair, options: CompareOptions): Promise<Rows> {
  const { catalog, seed } = testbed;
  const searched = await testbed.withSchema(async (clone) => {
    const prepared = await preparePair(clone, catalog, pair, options);
    if ('verdict' in prepared) return prepared;
    const search = await findDifference(clone, catalog, prepared, { ...options, seed });
    if (search.found) return { prepared, found: search.found, trials: search.trials };
    return nothingFound(prepared, search, search.reached === 0 && (await bothAlwaysEmpty(clone, prepared)));
  });
  if ('verdict' in searched) return searched;
  const { prepared, found, trials } = searched;
  const confirmed = await confirmOnFreshClone(testbed, prepared, found, options);
  if (confirmed) return different(confirmed, options.maxDiffRows, { trials, witness: found.witness, origin: 'search' });
  return unverifiable('unconfirmed', 'A difference was seen once, but not again on a fresh clone.', { trials });
}

/** One verdict from the user's rows, where they showed no difference, and from the search. */
function combine(onRows: Rows, searched: Rows): Rows {
  const trials = onRows.trials + searched.trials;
  if (searched.verdict === 'different') return { ...searched, trials };
  if (onRows.reason === 'timeout' || onRows.reason === 'limit' || onRows.reason === 'error')
    return { ...onRows, trials };
  if (onRows.verdict !== 'same') return { ...searched, trials };
  const detail = `No difference on the given data. ${searched.detail}`;
  if (searched.reason === 'nondeterministic') return { ...searched, trials };
  return { ...onRows, trials, detail, ...(searched.cut_short && { cut_short: true }) };
}

/** The search alone, whatever rows the user has. */
export function searchForDifference(testbed: Testbed, pair: Pair, options: CompareOptions): Promise<Rows> {
  return compareBySearch(testbed, pair, options).catch(stoppedBy);
}

/** Compares two reads or two writes: on the user's rows if there are any, then on rows searched for. */
export async function compareStatements(testbed: Testbed, pair: Pair, options: CompareOptions = {}): Promise<Rows> {
  if (options.search === false) return compareOnRows(testbed, pair, options);
  const onRows = testbed.hasUserData ? await compareOnRows(testbed, pair, options) : null;
  if (onRows?.verdict === 'different') return onRows;
  const searched = await searchForDifference(testbed, pair, options);
  return onRows ? combine(onRows, searched) : searched;
}
