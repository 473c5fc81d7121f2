import { correlatedAggregate } from './correlated-aggregate.js';
import type { RewriteRule } from './rule.js';

/** Where rules chain, the earlier ones are applied first. */
export const RULES: RewriteRule[] = [correlatedAggregate];
