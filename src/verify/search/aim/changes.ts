import { readsClock } from '../../../sql/determinism.js';
import { canonicalTree } from '../../../sql/fingerprint.js';
import { tryParseExpression } from '../../../sql/parse.js';
import { tokensOf } from '../../../sql/words.js';
import type { Field, Goal, Model } from '../model/model.js';
import { numbersIn } from '../values/numbers.js';
import { valueFamily } from '../values/value.js';
import { all } from './conditions.js';
import type { Grids, Noted } from './grids.js';
import { joinTerms, markOf, type Term } from './term.js';

/** An expression, and the goal in which it was met. */
export interface Met extends Noted {
  goal: Goal;
}

const MAX_CONTRASTS = 4;
const MAX_CONTRASTED_FIELDS = 3;
const ZONE_WORDS = ['zone', 'timezone', 'timestamptz', 'to_timestamp', 'make_timestamptz'];

const fieldsOf = ({ leaves }: Term): string =>
  leaves
    .map(({ field }) => field.id)
    .sort()
    .join();
const isBare = ({ sql, leaves }: Term): boolean => leaves.some((leaf) => sql?.replace(/[()]/g, '') === markOf(leaf));

/** Equal for expressions that differ only in layout, and in the row that a column is taken from. */
function identityOf(term: Term): string {
  const sql = term.leaves.reduce((text, leaf) => text.replaceAll(markOf(leaf), `f${leaf.field.id}`), term.sql ?? '');
  const tree = tryParseExpression(sql);
  return tree && sql ? canonicalTree(tree) : JSON.stringify([fieldsOf(term), term.hint.literals]);
}

/** The expressions that only one of two statements works out. The search looks hardest at these. */
export class Changes {
  /** The columns and parameters in them. */
  readonly fields: Set<Field>;
  private readonly bySide: Met[][];
  private readonly computed: Met[];

  /** `retyped` are the columns that mean something else to the second statement. */
  constructor(sides: Met[][], retyped: Field[]) {
    const known = sides.map((side) => new Map(side.map((met) => [identityOf(met.term), met])));
    this.bySide = known.map((side) =>
      [...side].flatMap(([key, met]) => (known.every((one) => one.has(key)) ? [] : met)),
    );
    this.computed = this.bySide.flat().filter(({ term }) => !isBare(term));
    this.fields = new Set([...retyped, ...this.computed.flatMap(({ term }) => term.leaves.map(({ field }) => field))]);
    for (const { role } of this.computed)
      if (typeof role === 'object') role.grid.changed.push(role.grid.expressions[role.at] ?? '');
  }

  /** For a value that the two work out differently from the same columns, a goal whose rows tell the two ways apart. */
  contrasts(grids: Grids): Goal[] {
    const isValue = ({ role, term: { sql, leaves } }: Met): boolean =>
      role === 'value' && sql !== null && leaves.length > 0 && leaves.length <= MAX_CONTRASTED_FIELDS;
    const [old = [], now = []] = this.bySide.map((side) => side.filter(isValue));
    const pairs = now.flatMap((met) =>
      old.filter(({ term }) => fieldsOf(term) === fieldsOf(met.term)).map(({ term }) => ({ ...met, other: term })),
    );
    return pairs.slice(0, MAX_CONTRASTS).map(({ term, other, goal }) => {
      const moved = other.leaves.reduce(
        (sql, leaf) =>
          sql.replaceAll(markOf(leaf), markOf(term.leaves.find(({ field }) => field === leaf.field) ?? leaf)),
        other.sql ?? '',
      );
      // A comparison rounds both to one type, and a text tells 1.0 from 1. Each sees what the other can't.
      const tests = [(one: string): string => one, (one: string): string => `CAST(${one} AS text)`].map((read) => {
        const sql = `${read(`(${term.sql})`)} IS DISTINCT FROM ${read(`(${moved})`)}`;
        return grids.test(joinTerms([term, { ...other, leaves: [] }], sql));
      });
      for (const { grid, at } of tests.filter((test) => test.kind === 'test'))
        if (!grid.changed.includes(grid.expressions[at] ?? '')) {
          grid.changed.push(grid.expressions[at] ?? '');
          grid.contrasts++;
        }
      return { ...goal, formula: all([goal.formula, ...tests]) };
    });
  }

  get summary(): Pick<Model, 'changedSizes' | 'changedLimit' | 'changeReads'> {
    const sizesIn = (list: Met[]): number[] =>
      list.flatMap(({ term }) => (term.counts ? numbersIn(term.hint.literals).filter(Number.isInteger) : []));
    const families = [...this.fields].map(({ type }) => valueFamily(type));
    const text = this.computed.map(({ term }) => term.sql ?? '').join(' ');
    const namesZone = readsClock(text) || tokensOf([text]).some((word) => ZONE_WORDS.includes(word));
    const hasMoments = [...this.fields].some(({ type }) => /^(timestamptz|tstz|timetz)/.test(type.baseType));
    return {
      changedSizes: [...new Set(sizesIn(this.computed))].sort((a, b) => a - b),
      changedLimit: Math.max(0, ...sizesIn(this.computed.filter(({ role }) => role === 'limit'))),
      changeReads: { text: families.includes('text'), time: namesZone || hasMoments },
    };
  }
}
