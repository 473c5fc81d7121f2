import type { Clone } from '../../clone-provisioning/engine.js';
import { nameList } from '../../schemas/name-list.js';
import type { Rows, Witness } from '../../schemas/rows.js';
import type { Catalog, UnvalidatedConstraint } from '../../sql/catalog.js';
import type { SqlDialect } from '../../sql/dialect.js';
import type { Settings } from '../run/pair.js';
import type { PreparedPair } from '../run/prepare-pair.js';
import type { Model } from './model/model.js';
import { unvalidatedOn } from './unvalidated.js';

/** A way in which production may differ from the clone. */
export interface Circumstance {
  /** Ends a sentence such as "It was also tried…". */
  label: string;
  /** What a difference that only shows this way depends on, in a sentence or two. */
  condition: string;
  options: Settings & { lifted?: UnvalidatedConstraint[] };
  needsSetting?: Rows['needs_setting'];
}

/** It is hours from UTC and keeps daylight saving. */
const OTHER_ZONE = 'America/New_York';

function otherZone(): Circumstance {
  return {
    label: `in the time zone ${OTHER_ZONE}`,
    condition: `It takes a session in a time zone such as ${OTHER_ZONE}. If production uses UTC, set \`time_zone: UTC\`.`,
    options: { timeZone: OTHER_ZONE },
    needsSetting: 'time_zone',
  };
}

async function otherCollation(clone: Clone): Promise<Circumstance> {
  const byLanguage = (await clone.query("SELECT 'a' < 'B'")).rows[0]?.[0] === 't';
  const [collation, how, own] = byLanguage ? ['C', 'by bytes', 'en-US'] : ['en-US', 'by language', 'C'];
  return {
    label: `with text sorted ${how}`,
    condition: `It takes a database that sorts text ${how}, as the collation ${collation} does. If production's is ${own}, set \`collation: ${own}\`.`,
    options: { collation },
    needsSetting: 'collation',
  };
}

function oldRows(lifted: UnvalidatedConstraint[]): Circumstance {
  const names = nameList(lifted.map(({ name }) => name));
  return {
    label: 'with rows that break a NOT VALID constraint',
    condition: `It takes a row from before a NOT VALID constraint, which need not meet it: ${names}.`,
    options: { lifted },
  };
}

/** Those that could have a say in what changed, and that no setting rules out. */
export async function otherCircumstances(
  clone: Clone,
  catalog: Catalog,
  { changeReads, tables }: Model,
  pinned: Settings,
): Promise<Circumstance[]> {
  const { dialect } = clone;
  const lifted = unvalidatedOn(
    tables.flatMap(({ table, isNamed }) => (isNamed ? table : [])),
    catalog,
  );
  const hasZones = dialect.timeZone(OTHER_ZONE).set.length > 0;
  return [
    ...(lifted.length > 0 ? [oldRows(lifted)] : []),
    ...(changeReads.time && hasZones && pinned.timeZone === undefined ? [otherZone()] : []),
    ...(changeReads.text && dialect.recollate && pinned.collation === undefined ? [await otherCollation(clone)] : []),
  ];
}

/** A witness with all that it needs to load and to show its difference. */
export function withSettings(
  witness: Witness,
  dialect: SqlDialect,
  { timeZone, collation }: PreparedPair,
  circumstance?: Circumstance,
): Witness {
  const lifted = circumstance?.options.lifted ?? [];
  const opening = [...(timeZone ? dialect.timeZone(timeZone).set : []), ...lifted.map(({ drop }) => drop)];
  const ending = lifted.length > 0 ? [...dialect.checkDeferred, ...lifted.map(({ add }) => add)] : [];
  const condition = [witness.condition, circumstance?.condition].filter(Boolean).join(' ');
  const ended = (statements: string[]): string[] => statements.map((sql) => `${sql};`);
  return {
    ...witness,
    sql: [...ended(opening), witness.sql, ...ended(ending)].filter(Boolean).join('\n'),
    ...(collation && { collation: collation.name }),
    ...(condition && { condition }),
  };
}
