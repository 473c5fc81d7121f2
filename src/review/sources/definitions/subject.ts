import type { Script } from '../../../discovery/project/schema-project.js';
import { statementsOf } from '../../../migrations/observe/script-statements.js';
import { classify } from '../../../sql/classify.js';
import { type Node, tryParse } from '../../../sql/parse.js';
import { as, findAll, lastName } from '../../../sql/walk.js';
import { deepWords } from '../../../sql/words.js';
import { tryStatement } from '../../attempts/try-statement.js';
import type { Cause, Comparison, Place, Side, SideStatement } from '../../comparison/comparison.js';
import type { Database } from '../../comparison/database.js';
import { migrationAsCause, scriptComparison } from '../../comparison/script-comparison.js';
import { lockNote } from '../../findings/lock-note.js';

/** A view, a routine or a table's writes, with the statement of ours that stands in for its callers. */
export interface Subject extends Pick<Comparison, 'change' | 'routines'>, Pick<Cause, 'meaning' | 'isMeant'> {
  /** Tells it from the others, as `late_fee` or `bikes:delete`. */
  id: string;
  /** What the statement that brought it about would name, the most telling first. */
  names: string[];
  /** Of subjects with one group, the first to raise a problem speaks for the rest. */
  group?: string;
  before: SideStatement | null;
  after: SideStatement;
}

/** A plain write is simple, and a table may need three. */
const PLAIN_WRITE_TRIALS = 500;

function definedBy(tree: Node | null): string | undefined {
  const routine = as(tree, 'CreateFunctionStmt')?.funcname ?? as(tree, 'AlterFunctionStmt')?.func?.objname;
  const view = as(tree, 'ViewStmt')?.view ?? as(tree, 'CreateTableAsStmt')?.into?.rel;
  return routine ? lastName(routine) : (view?.relname ?? as(tree, 'CreateTrigStmt')?.trigname);
}

/** The last statement of the change that defines one of these names, or else that mentions one. */
export function statementAbout(names: string[], scripts: Comparison[]): Comparison | undefined {
  const treeOf = ({ script }: Comparison): Node | null => script?.statement.tree ?? null;
  const isDdl = (one: Comparison): boolean =>
    classify(treeOf(one)) !== 'unknown' || findAll(treeOf(one), 'DoStmt').length > 0;
  const defining = names.map((name) => scripts.findLast((one) => definedBy(treeOf(one)) === name));
  const mentioning = (name: string): Comparison | undefined =>
    scripts.findLast((one) => isDdl(one) && [...deepWords(one.place.sql)].includes(name.toLowerCase()));
  return defining.find(Boolean) ?? names.map(mentioning).find(Boolean);
}

/** Where an older script last defines a name. */
export function definitionOf(name: string, scripts: Script[]): Place | undefined {
  for (const script of scripts.toReversed().filter(({ sql }) => sql.toLowerCase().includes(name.toLowerCase()))) {
    const found = statementsOf(script).findLast(({ tree }) => definedBy(tree) === name);
    if (found) return scriptComparison(found, 'unchanged').place;
  }
  return undefined;
}

/** Null for something that no script of the repository defines, such as an extension's function. */
export async function comparisonOf(
  subject: Subject,
  scripts: Comparison[],
  database: Database,
): Promise<Comparison | null> {
  const { id, change, names, routines, meaning, isMeant } = subject;
  const { base, head, project } = database;
  const old = (): Place | undefined => names.map((name) => definitionOf(name, project?.scripts ?? [])).find(Boolean);
  const at = change === 'unchanged' ? old() : (statementAbout(names, scripts)?.place ?? old());
  if (!at) return null;
  const sideOn = async (testbed: Side['testbed'], statement: SideStatement): Promise<Side> => ({
    statement,
    testbed,
    attempt: await tryStatement(testbed, statement.sql),
  });
  const after = await sideOn(head, subject.after);
  const before =
    subject.before && (await sideOn(base, subject.before.sql === subject.after.sql ? subject.after : subject.before));
  const tree = tryParse(subject.after.sql);
  const { pointAt, name } = migrationAsCause(subject.after.sql, scripts, base.catalog);
  return {
    place: { ...at, id: `${at.file}:${id}` },
    change,
    before,
    after,
    cause: { name, meaning, isMeant, pointAt: change === 'unchanged' ? pointAt : () => undefined },
    standsIn: true,
    trials: subject.group === undefined ? undefined : PLAIN_WRITE_TRIALS,
    routines,
    facts: { lock_note: lockNote(tree, classify(tree), head.catalog) },
  };
}
