import { classify } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';

const POLITENESS =
  /^((please|kindly|now|just|(can|could|would|will) you|i (want|need|would like)( you)? to|go ahead and|let's)[\s,]+)+/i;
/** "Update me on…" and "Drop-off rate…" ask to read. */
const WRITE_VERB =
  /^(delete|drop|truncate|insert|update|alter|grant|revoke|erase|wipe|purge|rename)\s+(?!(me|us|off|rate|rates|count|counts)\b)/i;

/** Whether a question plainly orders a change, which saves asking the model. The guard on the SQL is what keeps data safe. */
export function asksToWrite(question: string): boolean {
  const tree = tryParse(question);
  if (tree && !['SELECT', 'unknown'].includes(classify(tree))) return true;
  return question
    .split(/[.;!?]\s+|\s+(?:and then|then)\s+/i)
    .some((clause) => WRITE_VERB.test(clause.trim().replace(POLITENESS, '')));
}
