import { setImmediate } from 'node:timers/promises';
import { shrink } from '../draft/shrink.js';
import { hasTenants, tenantCondition } from '../draft/tenants.js';
import { Explorer } from './explorer.js';
import type { Draft, Model } from '../model/model.js';

/** What a quick look at one draft showed. */
export interface TrialResult {
  /** Drafts that show something new are kept and built upon. Null for one that got nowhere. */
  feature: string | null;
  isSuspect: boolean;
}

/** What a search is looking for. */
export interface Goal<Hit> {
  scan(drafts: Draft[]): Promise<TrialResult[]>;
  /** The close look at a suspect. `isFinal` is false while shrinking, when checks that rarely matter may be left out. */
  confirm(draft: Draft, isFinal: boolean): Promise<Hit | null>;
  /** Zero for a hit that ends the search. For a higher rank it goes on a while, in the hope of a lower one. */
  rank?(hit: Hit, draft: Draft): number;
  /** Further drafts, for when the trials found nothing. `mayGoOn` is told of the trials that it spends on making them. */
  climb?(explorer: Explorer, mayGoOn: (spent: number) => boolean): AsyncIterable<Draft>;
}

export interface SearchOptions {
  seed: number;
  trials: number;
  deadline?: number;
  fixedParams?: Draft['params'];
  /** Never tries rows that mix tenants. */
  believableOnly?: boolean;
}

export interface Counterexample<Hit> {
  draft: Draft;
  hit: Hit;
  rank: number;
}

export interface SearchEnd<Hit> {
  found: Counterexample<Hit> | null;
  trials: number;
  cutShort: boolean;
}

const [FIRST_BATCH, MAX_BATCH] = [8, 64];
/** The share of the trials in which rows keep to their parents' tenant. */
const BELIEVABLE_SHARE = 0.65;
/** The share of the trials spent looking for a better hit than the one in hand. */
const PATIENCE = 0.25;
const SUSPECTS_PER_BATCH = 6;
const MIXED_TENANTS_RANK = 10;
const AROUND_A_SUMMIT = 23;

const isLastWord = ({ rank }: { rank: number }): boolean => rank % MIXED_TENANTS_RANK === 0;

async function examine<Hit>(goal: Goal<Hit>, draft: Draft, isFinal: boolean): Promise<Counterexample<Hit> | null> {
  const hit = await goal.confirm(draft, isFinal);
  if (hit === null) return null;
  return { draft, hit, rank: (goal.rank?.(hit, draft) ?? 0) + (tenantCondition(draft) ? MIXED_TENANTS_RANK : 0) };
}

/** The best hit in a batch, of those that rank below `ceiling`. */
async function bestAmong<Hit>(
  goal: Goal<Hit>,
  drafts: Draft[],
  sightings: TrialResult[],
  ceiling: number,
): Promise<Counterexample<Hit> | null> {
  const suspects = drafts.filter((_, i) => sightings[i]?.isSuspect);
  // Small ones make the best witnesses, but a difference that needs many rows must get its turn among the ties.
  const bySize = suspects.toSorted((a, b) => a.rows.length - b.rows.length);
  const chosen = [
    ...bySize.slice(0, SUSPECTS_PER_BATCH / 2),
    ...suspects.slice(0, SUSPECTS_PER_BATCH),
    ...bySize.slice(-1),
  ];
  let best = null as Counterexample<Hit> | null;
  for (const draft of new Set(chosen)) {
    const found = await examine(goal, draft, true);
    if (!found || found.rank >= (best?.rank ?? ceiling)) continue;
    best = found;
    if (isLastWord(found)) break;
  }
  return best;
}

async function smallest<Hit>(
  model: Model,
  goal: Goal<Hit>,
  found: Counterexample<Hit>,
  deadline: number,
): Promise<Counterexample<Hit>> {
  let { rank } = found;
  const draft = await shrink(model, found.draft, async (candidate) => {
    const still = Date.now() < deadline ? await examine(goal, candidate, false) : null;
    if (!still || still.rank > rank) return false;
    rank = still.rank;
    return true;
  });
  const final = await examine(goal, draft, true);
  return final && final.rank <= found.rank ? final : found;
}

/** Tries drafts until one shows the goal or the trials run out, and shrinks what it finds. */
export async function runSearch<Hit>(model: Model, goal: Goal<Hit>, options: SearchOptions): Promise<SearchEnd<Hit>> {
  const { deadline = Infinity } = options;
  const explorer = new Explorer(model, options.seed, options.fixedParams);
  const mixesFrom = hasTenants(model) && !options.believableOnly ? options.trials * BELIEVABLE_SHARE : Infinity;
  // With nothing to vary, every trial is the same one.
  let limit = model.tables.length + model.params.length === 0 ? 1 : options.trials;
  let [trials, size] = [0, FIRST_BATCH];
  let best = null as Counterexample<Hit> | null;
  const ceiling = options.believableOnly ? MIXED_TENANTS_RANK : Infinity;
  let ready: Draft[] | null = null;
  const batchFrom = (first: number): Draft[] =>
    Array.from({ length: Math.min(size, limit - first) }, (_, i) => explorer.next(first + i >= mixesFrom));
  while (trials < limit && (trials === 0 || Date.now() < deadline)) {
    const drafts: Draft[] = (ready ?? batchFrom(trials)).slice(0, limit - trials);
    trials += drafts.length;
    // Once batches are large, the next one is made while the engine runs this one.
    const ahead = size === MAX_BATCH ? setImmediate().then(() => batchFrom(trials)) : null;
    const [sightings, next] = await Promise.all([goal.scan(drafts), ahead]);
    [ready, size] = [next, Math.min(MAX_BATCH, size * 2)];
    sightings.forEach(({ feature }, i) => feature !== null && explorer.keep(drafts[i] as Draft, feature));
    const found = await bestAmong(goal, drafts, sightings, best?.rank ?? ceiling);
    if (!found) continue;
    best = found;
    limit = Math.min(limit, isLastWord(found) ? trials : trials + Math.ceil(options.trials * PATIENCE));
  }
  let cutShort = !best && trials < limit;
  let climbed = 0;
  const mayGoOn = (spent: number): boolean => {
    climbed = spent;
    return spent < options.trials && !(cutShort ||= Date.now() > deadline);
  };
  for await (const top of best || cutShort ? [] : (goal.climb?.(explorer, mayGoOn) ?? [])) {
    const drafts = [top, ...Array.from({ length: AROUND_A_SUMMIT }, () => explorer.changed(top))];
    trials += drafts.length;
    best = await bestAmong(goal, drafts, await goal.scan(drafts), ceiling);
    if (best) break;
  }
  // What was found is worth a moment more, even when the time is up.
  const found = best && (await smallest(model, goal, best, Math.max(deadline, Date.now()) + 2000));
  return { found, trials: trials + climbed, cutShort: !found && cutShort };
}
