import type { Statement, StatementChange } from '../../extract/statement.js';
import { type Catalog, type Index, tableByKey } from '../../sql/catalog.js';
import { paramCount, writesIn } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import { asksForLocks, traitsOf } from '../../verify/concurrency/units/traits.js';
import { type UnitStatement, type Versions, inTransaction } from '../../verify/concurrency/units/unit.js';
import { type Comparison, type Side, textOf } from '../comparison/comparison.js';
import type { DatabaseContext, Found, StatementSource } from '../comparison/database.js';
import { workIn } from '../units/beside.js';
import { type EditedGroup, editedGroups, isAt } from '../units/edited-groups.js';
import { editedTransactions, recordedUnit } from '../units/recorded-units.js';
import { routineUnit, unitsUsing } from '../units/repository-units.js';
import { roleIn, showsTransaction, unitOf, worksOnRows } from '../units/statement-groups.js';
import { statementAbout } from './definitions/subject.js';

const MAX_UNGUARDED = 3;

const works = (side: Side | null): side is Side => side?.attempt.kind === 'planned' || side?.attempt.kind === 'ran';
const isTableLock = ({ sql }: { sql: string }): boolean => 'LockStmt' in (tryParse(sql) ?? {});
const isGuard = (one: { sql: string } | null): boolean => one !== null && (roleIn(one) === 'begin' || isTableLock(one));

function writesOrLocks(statement: Pick<UnitStatement, 'sql'> | null, catalog: Catalog): boolean {
  if (!statement || !worksOnRows(statement)) return false;
  const traits = traitsOf({ statements: [statement] }, catalog);
  return traits.writes || asksForLocks(traits);
}

function changesGuard({ before, after }: StatementChange): boolean {
  return (
    isGuard(before) ||
    isGuard(after) ||
    (before !== null && after !== null && before.call?.by.isolation !== after.call?.by.isolation)
  );
}

function isTelling(change: StatementChange, { base, head }: DatabaseContext): boolean {
  return (
    changesGuard(change) || writesOrLocks(change.before, base.catalog) || writesOrLocks(change.after, head.catalog)
  );
}

/** Null for a unit that has nothing to fear from other sessions, and no lock that could have changed. */
function comparisonOf(
  at: Pick<Comparison, 'place' | 'change'>,
  unit: Versions,
  { head }: DatabaseContext,
  covers?: Comparison[],
): Comparison | null {
  const traits = traitsOf(unit.after, head.catalog);
  const trees = workIn(unit.after).flatMap(({ sql }) => tryParse(sql) ?? []);
  // A new statement that is given nothing and asks for no lock is more likely a job than something that runs twice at once.
  const isCalled =
    unit.before !== null ||
    unit.after.kind === 'routine' ||
    asksForLocks(traits) ||
    trees.some((tree) => paramCount(tree) > 0);
  const needsSessions = covers !== undefined || (traits.writes && !traits.isPlain && isCalled);
  const onlyInserts =
    traits.isPlain &&
    unit.before !== null &&
    traitsOf(unit.before, head.catalog).isPlain &&
    trees.flatMap(writesIn).some((write) => 'InsertStmt' in write);
  if (!needsSessions && (!unit.before || onlyInserts)) return null;
  return {
    place: at.place,
    change: at.change,
    before: null,
    after: null,
    unit: { ...unit, covers: covers ?? [], sessions: needsSessions ? 'always' : 'if locks change' },
  };
}

function ofGroup({ before, after, changes }: EditedGroup, earlier: Comparison[], context: DatabaseContext): Found {
  const [base, head] = [context.base.catalog, context.head.catalog];
  const own = earlier.filter(
    ({ place, standsIn, script }) => !standsIn && !script && after.some((one) => isAt(one, place)),
  );
  const guarded = changes.filter(changesGuard);
  const telling = changes.filter((one) => isTelling(one, context));
  const isBroken = own.some(
    ({ after: side }) => side?.attempt.kind === 'failed' && !side.attempt.error.is('untyped_parameter'),
  );
  if (telling.length === 0 || isBroken) return { comparisons: [] };

  const hasBegin = [...before, ...after].some(
    (one) => roleIn(one) === 'begin' && !one.sql.toLowerCase().startsWith('set'),
  );
  const locks =
    asksForLocks(traitsOf({ statements: before }, base)) || asksForLocks(traitsOf({ statements: after }, head));
  const isOneTransaction = !hasBegin && (locks || showsTransaction([...before, ...after]) || !after[0]?.call);
  const edited = (side: Statement[]): Statement[] =>
    side.filter((one) => telling.some((change) => isAt(one, change.before) || isAt(one, change.after)));
  const unit = {
    before: before.length > 0 ? unitOf(before, isOneTransaction, edited(before)) : null,
    after: unitOf(after, isOneTransaction, edited(after)),
  };
  const changed = own.filter(({ change }) => change !== 'unchanged');
  const at = changed.find(({ place }) => edited(after).some((one) => isAt(one, place))) ??
    changed[0] ?? { place: after.find((one) => roleIn(one) === 'work') as Statement, change: 'unchanged' as const };
  const covers = before.length > 0 && guarded.length > 0 ? own.filter(({ place }) => isGuard(place)) : undefined;
  const comparison = comparisonOf(at, unit, context, covers);
  // Two sessions don't show what a failure between two writes leaves behind.
  const isAtomic =
    roleIn(unit.after.statements[0] as UnitStatement) === 'begin' ||
    after.filter((one) => writesOrLocks(one, head)).length <= 1;
  const removed = changes.flatMap((one) => (one.after ? [] : one.before));
  const replaces = removed.filter(
    (one) => isTableLock(one) || (isAtomic && guarded.length > 0 && ['begin', 'end'].includes(roleIn(one))),
  );
  return comparison ? { comparisons: [comparison], replaces } : { comparisons: [] };
}

/** Where a function can't be run whole, a lock that it no longer takes itself is not passed over in silence. */
function ofPartialGroup({ after, changes }: EditedGroup, { base }: DatabaseContext): Found {
  const isLockGone = changes.some(
    ({ before, after: now }) =>
      !now && !isTableLock(before) && asksForLocks(traitsOf({ statements: [before] }, base.catalog)),
  );
  const [{ file, line }] = after as [Statement];
  const detail = 'A lock before it is gone, and the code around it could not be run as one unit.';
  return { comparisons: [], skipped: isLockGone ? [{ file, line, reason: 'not_compared', detail }] : [] };
}

/** A statement by itself, or our call of a routine. */
function ofLone(comparison: Comparison, context: DatabaseContext): Comparison | null {
  const { place, before, after, standsIn, routines, cause } = comparison;
  if (
    !works(after) ||
    after.testbed !== context.head ||
    after.statement.guessed ||
    (before && (!works(before) || before.testbed !== context.base))
  )
    return null;
  if (
    !writesOrLocks(after.statement, after.testbed.catalog) &&
    !writesOrLocks(before && before.statement, context.base.catalog)
  )
    return null;
  const unitOn = (side: Side): Versions['after'] => {
    if (standsIn) return routineUnit(routines?.[0] ?? place.id, textOf(side));
    const { name, call } = side.statement;
    return {
      name: `\`${name ?? `${place.file}:${place.line}`}\``,
      kind: 'application',
      statements: inTransaction([textOf(side)], call?.by.isolation),
      maySort: call !== undefined || context.transactions !== undefined,
    };
  };
  if (standsIn && (!routines || (before && !cause?.meaning && comparison.change !== 'added'))) return null;
  return comparisonOf(comparison, { before: before && unitOn(before), after: unitOn(after) }, context);
}

/** The rest of its unit may guard it, so two sessions of it alone would prove nothing. */
function asPart(comparison: Comparison): Comparison {
  return { ...comparison, unit: comparison.unit && { ...comparison.unit, sessions: 'never' } };
}

/** Untouched code that looks before it writes may have relied on a unique key that is gone. */
async function ofLostKeys(earlier: Comparison[], context: DatabaseContext): Promise<Comparison[]> {
  const { base, head } = context;
  const isKey = ({ unique, exclusion }: Index): boolean => unique || exclusion;
  const found: Comparison[] = [];
  for (const { key, name, indexes } of base === head ? [] : base.catalog.tables) {
    const now = tableByKey(head.catalog, key);
    const isKept = ({ columns }: Index): boolean =>
      now?.indexes.some((one) => isKey(one) && columns.every((column) => one.columns.includes(column))) !== false ||
      !columns.every((column) => column === null || now.columns.some((one) => one.name === column));
    const lost = indexes.find((index) => isKey(index) && !isKept(index));
    const at =
      lost &&
      statementAbout(
        [lost.name, name],
        earlier.filter(({ script }) => script),
      );
    const writers = at ? (await unitsUsing([key], 'head', context)).filter(({ before }) => before) : [];
    found.push(
      ...writers
        .flatMap((unit) => (at && comparisonOf(at, unit, context)) ?? [])
        .filter(({ unit }) => unit?.sessions === 'always')
        .slice(0, MAX_UNGUARDED),
    );
  }
  return found;
}

/** The statements, routines and transactions whose writes or locks the change touches, as units of work. */
export const changedUnits: StatementSource = async (context, earlier) => {
  const { changes, source } = context;
  const newPath = (file: string): string =>
    source.changed.find(({ previousPath }) => previousPath === file)?.path ?? file;
  const files = new Set(
    changes
      .filter((one) => isTelling(one, context))
      .map(({ before, after }) => after?.file ?? newPath((before as Statement).file)),
  );
  const isLoneStatement = ({ before, after }: EditedGroup): boolean =>
    before.length <= 1 && after.length === 1 && !after[0]?.call;
  const groups = (await Promise.all([...files].map((file) => editedGroups(file, context))))
    .flat()
    .filter((one) => !isLoneStatement(one));
  const fromGroups = groups.map((group) =>
    group.isComparable ? ofGroup(group, earlier, context) : ofPartialGroup(group, context),
  );
  const inUnits = groups.flatMap(({ after, isComparable }) => (isComparable ? after : []));
  const inParts = groups.flatMap(({ after, isComparable }) => (isComparable ? [] : after));

  const recorded = (await editedTransactions(context, earlier)).flatMap(({ before, after }) => {
    const isIn = (side: Statement[], { id }: { id: string }): boolean => side.some((one) => one.id === id);
    const differing = [
      ...before.statements.filter((one) => !isIn(after.statements, one)),
      ...after.statements.filter((one) => !isIn(before.statements, one)),
    ];
    const touchesLocks = differing.length === 0 || differing.some((one) => writesOrLocks(one, context.head.catalog));
    if (
      !touchesLocks ||
      after.statements.some(({ file, line }) =>
        inUnits.some((one) => one.call && one.file === file && one.line === line),
      )
    )
      return [];
    const at = earlier.find(({ place, change }) => change !== 'unchanged' && isIn(after.statements, place));
    inUnits.push(...after.statements);
    const unit = { before: recordedUnit(before), after: recordedUnit(after) };
    return comparisonOf(at ?? { place: after.statements[0] as Statement, change: 'unchanged' }, unit, context) ?? [];
  });

  const isInUnit = ({ place }: Comparison): boolean =>
    inUnits.some(({ file, line }) => file === place.file && line === place.line);
  const lone = earlier.filter((one) => one.change !== 'unchanged' && !one.script && !one.model && !isInUnit(one));
  return {
    comparisons: [
      ...fromGroups.flatMap(({ comparisons }) => comparisons),
      ...recorded,
      ...lone
        .flatMap((one) => ofLone(one, context) ?? [])
        .map((one) => (inParts.some((part) => isAt(part, one.place)) ? asPart(one) : one)),
      ...(await ofLostKeys(earlier, context)),
    ],
    skipped: fromGroups.flatMap(({ skipped = [] }) => skipped),
    replaces: fromGroups.flatMap(({ replaces = [] }) => replaces),
  };
};
