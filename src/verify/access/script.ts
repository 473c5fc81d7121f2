import type { Witness } from '../../schemas/rows.js';
import { quoteLiteral, quoteName } from '../../sql/quote.js';
import { loadStatements, witnessOf } from '../search/dataset/script.js';
import type { Dataset, Model } from '../search/model/model.js';
import type { Revisions } from './revision.js';
import { actingAs, withoutTriggers, type Attempt } from './session.js';

export interface Loadable {
  model: Model;
  dataset: Dataset;
}

const script = (statements: string[]): string => statements.map((sql) => `${sql};`).join('\n');

function loading({ model, dataset }: Loadable, keepsTriggers: boolean): string {
  const { off, on } = withoutTriggers(keepsTriggers ? [] : [...new Set(dataset.rows.map(({ table }) => table))]);
  return script([...off, ...loadStatements(model, dataset), ...on]);
}

/** Creates a role that the repository leaves to be made by hand, as it was assumed to be. */
function assuming(role: string, { head, assumed }: Revisions): string[] {
  if (!assumed.includes(role)) return [];
  const name = quoteName(role);
  const schemas = [...new Set(head.catalog.tables.map(({ schema }) => quoteName(schema)))].join(', ');
  const owned = head.access.objects.filter(
    (object) => object.owner === role && (object.runsAsOwner || object.kind === 'relation'),
  );
  return [
    `DO ${quoteLiteral(`BEGIN CREATE ROLE ${name}; EXCEPTION WHEN duplicate_object THEN END`)}`,
    ...['SCHEMA', 'ALL TABLES IN SCHEMA', 'ALL SEQUENCES IN SCHEMA'].map(
      (what) => `GRANT ALL ON ${what} ${schemas} TO ${name}`,
    ),
    ...owned.flatMap(({ kind, sqlName }) =>
      kind === 'relation' ? `ALTER TABLE IF EXISTS ${sqlName} OWNER TO ${name}` : [],
    ),
  ];
}

/** The rows, with SQL that loads them on either schema. */
export function setUpFor(
  role: string,
  revisions: Revisions,
  head: Loadable,
  base: Loadable,
  keepsTriggers: boolean,
): Witness {
  const [after, before] = [loading(head, keepsTriggers), loading(base, keepsTriggers)];
  const fallback = `EXCEPTION WHEN undefined_table OR undefined_column OR not_null_violation THEN -- on the base`;
  const body = `BEGIN\n${after}\n${fallback}\n${before || 'NULL;'}\nEND`;
  let tag = '$load$';
  while (body.includes(tag)) tag = `$_${tag.slice(1)}`;
  const either = `DO ${tag} ${body} ${tag};`;
  const sql = [before === after ? after : either, script(assuming(role, revisions))];
  const { row_count, tables } = witnessOf(head.model, head.dataset);
  return {
    sql: sql.filter(Boolean).join('\n'),
    params: [],
    row_count,
    tables: tables?.filter(({ rows }) => rows.length > 0),
  };
}

export function probeSql({ role, settings, probe }: Attempt, after: string[]): string {
  return script([...actingAs(quoteName(role), settings), ...probe.statements, ...after]);
}
