import type { Catalog, Table } from '../../../sql/catalog.js';
import { tryParse } from '../../../sql/parse.js';
import { readRoutine, type Routine, type RoutineStep } from '../../../sql/routine.js';
import { SpanFinder, trySpans } from '../../../sql/spans.js';
import { as } from '../../../sql/walk.js';
import { tokensOf } from '../../../sql/words.js';
import type { Formula } from '../model/model.js';
import { all, maybe, type Expansion, type Output } from './conditions.js';
import { ALWAYS } from './grids.js';
import { joinTerms, type Term } from './term.js';

/** What the names of a body stand for: `$1`, `amount`, `new.state`. */
export type Variables = Map<string, Term>;

type Expand = (sql: string, variables: Variables) => Expansion;
type Arms = Extract<RoutineStep, { kind: 'branch' }>['arms'];

const MAX_PATHS = 40;
const MAX_STATEMENTS = 120;
const MAX_TERM_LENGTH = 2000;

const not = (part: Formula): Formula => ({ kind: 'not', part });

/** The overload of a user's function that takes this many arguments, or else the next larger. */
export function routineNamed({ functions }: Catalog, name: string, count: number): Routine | undefined {
  const routines = (functions[name]?.definitions ?? []).flatMap((definition) => readRoutine(definition) ?? []);
  return routines.sort((a, b) => a.inputs.length - b.inputs.length).find(({ inputs }) => inputs.length >= count);
}

/** What a table's triggers do on an `insert`, `update` or `delete`, each under its WHEN. */
export function triggerSteps({ triggers }: Table, event: string, catalog: Catalog): RoutineStep[][] {
  return triggers.flatMap(({ function: name, definition }) => {
    const steps = tokensOf([definition]).includes(event) && routineNamed(catalog, name, 0)?.steps;
    const when = as(tryParse(definition), 'CreateTrigStmt')?.whenClause;
    const span = when && trySpans(() => new SpanFinder(definition).expression(when));
    if (!steps || !span) return steps ? [steps] : [];
    return [[{ kind: 'branch', arms: [{ condition: definition.slice(span.start, span.end), steps }] }]];
  });
}

/** Lists the ways through a body, each with what it takes to go that way. */
class PathFinder {
  readonly paths: Formula[] = [];
  outputs: Output[] = [];
  private statements = 0;

  constructor(private readonly expand: Expand) {}

  /** False when the steps end the routine. */
  follow(steps: RoutineStep[], variables: Variables, start: Formula[]): boolean {
    const path = [...start];
    const goesOn = steps.every((step) => {
      if (step.kind === 'branch') path.push(...this.branch(step.arms, variables, path));
      if (step.kind === 'statement' && this.statements++ < MAX_STATEMENTS) {
        const { formula, outputs } = this.expand(step.sql, variables);
        path.push(maybe(formula));
        step.into?.forEach((name, i) => variables.set(name, outputs[i]?.term ?? joinTerms([])));
        for (const { name, term } of step.record ? outputs : []) variables.set(`${step.record}.${name}`, term);
        this.outputs = outputs;
      }
      return step.kind !== 'exit';
    });
    if (this.paths.length < MAX_PATHS) this.paths.push(all(path));
    return goesOn;
  }

  /** Gives what it takes to get past the arms that end the routine. */
  private branch(arms: Arms, variables: Variables, path: Formula[]): Formula[] {
    const [missed, past]: [Formula[], Formula[]] = [[], []];
    const taken = arms.flatMap(({ condition, steps }) => {
      const test = condition ? this.expand(`SELECT WHERE ${condition}`, variables).formula : ALWAYS;
      const own = new Map(variables);
      const goesOn = this.follow(steps, own, [...path, ...missed, test]);
      missed.push(not(test));
      if (!goesOn) past.push(not(test));
      const assigned = goesOn ? [...own].filter(([name, term]) => variables.get(name) !== term) : [];
      const [when] = condition && assigned.length ? this.expand(`SELECT ${condition}`, variables).outputs : [];
      return assigned.map(([name, term]) => ({ name, term, when: when?.term }));
    });
    for (const { name, term, when } of taken.toReversed()) {
      const old = variables.get(name);
      const chosen =
        when && old && joinTerms([when, term, old], `CASE WHEN ${when.sql} THEN ${term.sql} ELSE ${old.sql} END`);
      variables.set(name, chosen?.sql && chosen.sql.length < MAX_TERM_LENGTH ? chosen : term);
    }
    return past;
  }
}

/** Takes one way through a body at a time. The outputs are those of its last statement. */
export function followRoutine(steps: RoutineStep[], variables: Variables, expand: Expand): Expansion {
  const finder = new PathFinder(expand);
  finder.follow(steps, variables, []);
  return { formula: { kind: 'one', parts: finder.paths }, outputs: finder.outputs };
}
