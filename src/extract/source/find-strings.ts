import type { Node, Parser } from 'web-tree-sitter';
import { textOf } from '../text/parts.js';
import type { Statement } from '../statement.js';
import { Callers } from './callers.js';
import { traceStrings } from './evaluate.js';
import type { Language } from './language.js';
import { looksLikeClause, looksLikeSql } from './looks-like-sql.js';
import type { Candidate } from './uses.js';

/** A string that is meant as SQL. It holds no node, so it outlives its syntax tree. */
export interface SqlString extends Omit<Candidate, 'node'> {
  /** It is only a piece of a statement. */
  isClause: boolean;
  /** Where the statement of the host language that holds it begins. */
  leadStart: number;
  /** The beginning and the end of the call or assignment that took it. */
  usedIn: string;
  call: Statement['call'];
}

const HOLDS_STATEMENTS =
  /block|body|statement_list|compound_statement|declaration_list|program|module|source_file|^(then|else|object|dictionary|hash|literal_value|const_declaration)$/;
/** The methods of query builders. */
const TAKES_CLAUSE = /joins?$|^(and|or)?_?where|^(from|having|order|expr|prefix|suffix|columns?|exists|push_sql)$/i;
const CONTEXT_LENGTH = 200;

function leadStart(root: Node, offset: number): number {
  let node = root.descendantForIndex(offset) ?? root;
  while (node.parent && !(HOLDS_STATEMENTS.test(node.parent.type) && node.parent.type !== 'heredoc_body'))
    node = node.parent;
  return node.startIndex;
}

/** The SQL strings of a source file, in order. Throws a RangeError for code that is nested too deeply. */
export function findSqlStrings(source: string, language: Language, parser: Parser): SqlString[] {
  const tree = parser.parse(source);
  if (!tree) return [];
  try {
    const uses = traceStrings(tree.rootNode, source, language);
    const callers = new Callers(language);
    return uses.candidates().flatMap(({ node, ...candidate }) => {
      const { value, by, isRun } = candidate;
      const texts = value.texts.map(({ parts }) => textOf(parts));
      const isStatement = texts.some((text) => looksLikeSql(text, isRun, [value.variable, value.tag, by].join(' ')));
      if (!isStatement && !texts.some(looksLikeClause)) return [];
      return {
        ...candidate,
        isClause: !isStatement || TAKES_CLAUSE.test(by),
        leadStart: leadStart(tree.rootNode, value.span.start),
        usedIn: node.text.slice(0, CONTEXT_LENGTH) + node.text.slice(-CONTEXT_LENGTH),
        call: callers.callOf({ node, ...candidate }),
      };
    });
  } finally {
    tree.delete();
  }
}
