import type { Token } from './read/units.js';

const OPENS = /^([([{]|#\[|%\{)$/;
const CLOSES = /^[)\]}]$/;
const ENDS_BEFORE =
  /^(=|:=|\|\|=|\+=|=>|<-|:|;|&&|\|\||\?\?|return|yield|if|elif|elsif|unless|while|else|in|of|with|assert|case|do:|\w+:)$/;
const ENDS_AFTER = /^(;|&&|\|\||\?\?|if|unless|else|for|as)$/;
/** What follows these is the application's code, which gets the rows. */
const TAKES_ROWS =
  /^(then|catch|finally|each\w*|forEach|(flat_?)?[mM]ap|map_err|tap|orElse\w*|ifPresent\w*|Enum|Stream|Error|unwrap|expect)$/;
/** Their arguments are the query's, and their block is the application's. */
const RUNS_BLOCK = /^(\$?[tT]ransaction(al)?|transact|RunInTx|with_lock|find_each|(find_)?in_batches|chunk\w*)$/;
const NO_PART = /^(await|async|try|!|not|new)$/;

function step({ text, isString }: Token): number {
  return isString ? 0 : OPENS.test(text) ? 1 : CLOSES.test(text) ? -1 : 0;
}

function isBody({ block, isCallback }: Token): boolean {
  return block !== undefined && !isCallback;
}

function startOf(tokens: Token[], first: number): number {
  let start = first;
  for (let depth = 0, token = tokens[start - 1]; token; token = tokens[--start - 1]) {
    depth -= step(token);
    const isKeyword = tokens[start - 2]?.text !== '.' && ENDS_BEFORE.test(token.text);
    if (depth < 0 || (depth === 0 && (token.text === ',' || isBody(token) || isKeyword))) break;
  }
  while (start < first && NO_PART.test(tokens[start]?.text ?? '')) start++;
  return start;
}

function endOf(tokens: Token[], first: number, last: number, bareArguments: boolean): number {
  let [end, takesCommas, runsBlock] = [first, false, false];
  for (let depth = 0, token = tokens[end]; token; token = tokens[++end]) {
    const [previous, isOutside] = [tokens[end - 1]?.text ?? '', depth <= 0];
    depth += step(token);
    runsBlock ||= isOutside && RUNS_BLOCK.test(token.text);
    takesCommas ||=
      bareArguments && isOutside && end > first && /\w[?!]?$/.test(previous) && /^[\w:"'@]/.test(token.text);
    if (runsBlock && token.block) break;
    if (end <= last || !isOutside) continue;
    if (depth < 0 || isBody(token) || (previous !== '.' && ENDS_AFTER.test(token.text))) break;
    if (token.text === ',' && !takesCommas && !inTypeArguments(tokens, end)) break;
    if (TAKES_ROWS.test(token.text) && /^([?&]?\.|->|\|>)$/.test(previous)) return end - 1;
  }
  return end;
}

/** Widens the tokens `first` to `last` to the whole chain of calls that they are in. The end is exclusive. */
export function expressionAround(
  tokens: Token[],
  first: number,
  last: number,
  bareArguments: boolean,
): [number, number] {
  return [startOf(tokens, first), endOf(tokens, first, last, bareArguments)];
}

/** The comma of `load::<A, B>(…)`. */
function inTypeArguments(tokens: Token[], comma: number): boolean {
  const close = tokens.findIndex(({ text }, at) => at > comma && !/^(\w+|,|\.|::|<|\[|\])$/.test(text));
  return tokens[close]?.text === '>' && /^[(>]$/.test(tokens[close + 1]?.text ?? '');
}
