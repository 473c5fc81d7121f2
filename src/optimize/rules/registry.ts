import { correlatedAggregate } from './correlated-aggregate.js';
import { countAsExistence } from './count-as-existence.js';
import { distinctJoinToExists } from './distinct-join-to-exists.js';
import { existsToExtreme } from './exists-to-extreme.js';
import { functionToRange } from './function-to-range.js';
import { inSubqueryToJoin } from './in-subquery-to-join.js';
import { inlineCte } from './inline-cte.js';
import { latestRowPerGroup } from './latest-row-per-group.js';
import { liftJoinSubquery } from './lift-join-subquery.js';
import { materializeCte } from './materialize-cte.js';
import { mergeRepeatedScans } from './merge-repeated-scans.js';
import { narrowSelectStar } from './narrow-select-star.js';
import { notInToNotExists } from './not-in-to-not-exists.js';
import { pushPredicate } from './push-predicate.js';
import { removeNeedlessDistinct } from './remove-needless-distinct.js';
import { removeNeedlessSort } from './remove-needless-sort.js';
import { removeRedundantJoin } from './remove-redundant-join.js';
import type { RewriteRule } from '../query/rule.js';
import { runningTotal } from './running-total.js';
import { scalarSubqueryToJoin } from './scalar-subquery-to-join.js';
import { splitOr } from './split-or.js';

/** Where rules chain, the earlier ones are applied first. */
export const RULES: RewriteRule[] = [
  removeRedundantJoin,
  removeNeedlessSort,
  functionToRange,
  countAsExistence,
  notInToNotExists,
  distinctJoinToExists,
  removeNeedlessDistinct,
  runningTotal,
  correlatedAggregate,
  latestRowPerGroup,
  scalarSubqueryToJoin,
  liftJoinSubquery,
  existsToExtreme,
  mergeRepeatedScans,
  inSubqueryToJoin,
  inlineCte,
  splitOr,
  pushPredicate,
  narrowSelectStar,
  materializeCte,
];
