import type { SchemaGap } from '../../../discovery/project/schema-project.js';
import type { Guarded } from '../../../sql/access.js';
import { leavesOutCommands } from '../../../sql/dialects/postgres/adapt-statement.js';
import { isAccessStatement } from '../../../sql/dialects/postgres/role-statements.js';
import type { Node } from '../../../sql/parse.js';
import { holdsPhrase } from '../../../sql/phrases.js';
import { deepWords } from '../../../sql/words.js';
import type { Rule } from '../../../verify/access/rules.js';
import type { Question } from '../../../verify/access/targets.js';
import type { Comparison } from '../../comparison/comparison.js';

interface Statement {
  comparison: Comparison;
  tree: Node | null;
  words: string[];
  /** It failed on the clone, or a command in it was left out. */
  isUnbuilt: boolean;
}

const OF_ACCESS = 'policy|grant|revoke|owner|role|security';
const OF_CODE = 'create|replace function|procedure|view|trigger|rule';
/** The words of a statement that is likely to have changed a rule of each kind. */
const SIGNS: Record<Rule['kind'], string> = {
  privilege: 'grant|revoke|owner',
  'row security': 'security|bypassrls|superuser|owner',
  policy: 'policy',
  definition: 'function|procedure|view',
};

/** What the statements of a change say, as far as it bears on access. */
export class ChangeText {
  private readonly statements: Statement[];
  private readonly causes = new Map<Question, Comparison>();

  constructor(comparisons: Comparison[], gaps: SchemaGap[]) {
    this.statements = comparisons.map((comparison) => {
      const { file, line, sql } = comparison.place;
      const tree = comparison.script?.statement.tree ?? null;
      const hasFailed = gaps.some((gap) => gap.file === file && gap.line === line);
      return { comparison, tree, words: [...deepWords(sql)], isUnbuilt: hasFailed || leavesOutCommands(sql, tree) };
    });
  }

  /** The statements that do nothing but say who may do what, and that the clone followed in full. */
  aboutAccess(): Comparison[] {
    const isAbout = ({ tree, words }: Statement): boolean =>
      tree !== null &&
      ('DoStmt' in tree ? holdsPhrase(words, OF_ACCESS) && !holdsPhrase(words, OF_CODE) : isAccessStatement(tree));
    return this.statements.filter((one) => isAbout(one) && !one.isUnbuilt).map(({ comparison }) => comparison);
  }

  /** Whether a statement that the clone did not follow may be what protects the object. */
  mayBeUnbuilt({ object }: Question): boolean {
    return this.statements.some(
      ({ isUnbuilt, words }) =>
        isUnbuilt &&
        holdsPhrase(words, 'policy|grant|revoke', 'row level security') &&
        (words.includes(object.name.toLowerCase()) || words.includes('execute')),
    );
  }

  /** Whether a REVOKE names both the role and the object, or its schema. */
  revokes({ name, schema }: Guarded, role: string): boolean {
    return this.statements.some(({ words }) => {
      const has = (word: string): boolean => words.includes(word.toLowerCase());
      return has('revoke') && has(role) && (has(name) || holdsPhrase(words, `schema ${schema.toLowerCase()}`));
    });
  }

  /** Whether it drops the object, or may drop it along with another. */
  drops({ name }: Guarded): boolean {
    return this.statements.some(
      ({ words }) =>
        words.includes('drop') &&
        !words.includes('policy') &&
        (words.includes(name.toLowerCase()) || words.includes('cascade')),
    );
  }

  names(name: string): boolean {
    return this.statements.some(({ words }) => words.includes(name.toLowerCase()));
  }

  /** The statement that best fits the rules that changed. Of equals, the last had the last word. */
  causeOf(question: Question): Comparison {
    const { object, role, changed } = question;
    const fit = ({ words, comparison }: Statement): number => {
      const has = (name: string): boolean => words.includes(name.toLowerCase());
      const matches = changed.map(({ kind, name, object: where }) =>
        has(name) && has(where.name) ? 2 + 2 * Number(holdsPhrase(words, SIGNS[kind])) + Number(kind === 'policy') : 0,
      );
      const isCreation = words[0] === 'create' && words.slice(0, 12).includes(object.name.toLowerCase());
      const isTaking = ['drop', 'revoke', 'comment'].includes(words[0] ?? '');
      const isDump = comparison.script?.statement.script.kind === 'snapshot';
      return (
        Math.max(0, ...matches) +
        Number(has(object.name)) +
        (Number(isCreation) + Number(has(role)) / 2 - Number(isTaking)) / 2 -
        2 * Number(isDump)
      );
    };
    const best =
      this.causes.get(question) ??
      this.statements.map((one) => ({ one, fit: fit(one) })).reduce((a, b) => (b.fit >= a.fit ? b : a)).one.comparison;
    this.causes.set(question, best);
    return best;
  }
}
