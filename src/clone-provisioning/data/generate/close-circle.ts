import { tableByKey, type ForeignKey, type Table } from '../../../sql/catalog.js';
import { quoteName } from '../../../sql/quote.js';
import { refusalOf, runTogether } from '../loading/attempt.js';
import { foreignKeysOf, isRequired } from '../loading/table-order.js';
import { chance, dice, diceColumns } from './dice.js';
import { ParentLinks, tenantColumns } from './parent-links.js';
import type { Generation } from './row-query.js';

/** Points a table's rows at a parent that was filled after it. Rows that need a parent and find none are removed. */
export async function closeCircle({ clone, catalog, seed }: Generation, table: Table, key: ForeignKey): Promise<void> {
  const parent = tableByKey(catalog, key.parent) as Table;
  const draw = dice(seed, table.key);
  const links = new ParentLinks(clone.dialect, catalog, table, draw);
  const others = foreignKeysOf(table, catalog).filter(({ name }) => name !== key.name);
  const taken = [
    ...others.flatMap(({ columns }) => columns),
    ...(table.indexes.find(({ primary }) => primary)?.columns ?? []),
  ];
  const tenants = isRequired(table, key) ? [] : tenantColumns(table, key, parent);
  const fixed = [...key.columns.filter((name) => taken.includes(name)), ...tenants];
  fixed.forEach((name, i) => links.values.set(name, `g.fixed${i}`));
  links.link(key, chance(draw, key.name, 0.1), tenants);
  const open = key.columns.filter((name) => !fixed.includes(name));
  const numbered = `SELECT *, ctid AS querydoc_place, tableoid AS querydoc_part, row_number() OVER (ORDER BY ctid, tableoid) AS querydoc_row FROM ${table.sqlName}`;
  const update = `
    UPDATE ${table.sqlName} AS own SET ${open.map((name, i) => `${quoteName(name)} = chosen.value${i}`).join(', ')}
    FROM (SELECT g.querydoc_place, g.querydoc_part ${open.map((name, i) => `, ${links.values.get(name)} AS value${i}`).join('')}
      FROM (SELECT querydoc_place, querydoc_part, ${fixed.map((name, i) => `${quoteName(name)} AS fixed${i}, `).join('')} ${diceColumns('querydoc_row')}
        FROM (${numbered}) AS numbered) AS g ${links.joins.join('')}
      WHERE ${links.found.join(' AND ') || 'true'} OFFSET 0) AS chosen
    WHERE own.ctid = chosen.querydoc_place AND own.tableoid = chosen.querydoc_part`;
  // Where a CHECK or a trigger refuses the update, the rows stay as they are.
  if (open.length > 0) await refusalOf(runTogether(clone, [update]));
  if (!isRequired(table, key)) return;
  const [own, theirs] = [
    key.columns.map((name) => `own.${quoteName(name)}`),
    key.parentColumns.map((name) => `parent.${quoteName(name)}`),
  ];
  const orphans = `DELETE FROM ${table.sqlName} AS own WHERE NOT EXISTS (SELECT 1 FROM ${parent.sqlName} AS parent WHERE (${theirs.join(', ')}) = (${own.join(', ')}))`;
  // Other generated rows may refer to the orphans, and then all must go.
  if (await refusalOf(runTogether(clone, [orphans]))) await runTogether(clone, [`TRUNCATE ${table.sqlName} CASCADE`]);
}
