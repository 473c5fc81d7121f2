/** For each comparison, the one that holds when its sides are swapped. */
export const MIRRORED: Record<string, string> = { '=': '=', '<>': '<>', '<': '>', '>': '<', '<=': '>=', '>=': '<=' };
/** For each comparison, the one that holds where it is false. */
export const NEGATED: Record<string, string> = { '=': '<>', '<>': '=', '<': '>=', '>': '<=', '<=': '>', '>=': '<' };
export const COMPARISONS = Object.keys(MIRRORED);
