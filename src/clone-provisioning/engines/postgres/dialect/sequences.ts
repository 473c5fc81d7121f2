import type { Table } from '../../../../sql/catalog.js';
import { quoteLiteral } from '../../../../sql/quote.js';
import type { Sequence } from '../../../dialect.js';
import type { Clone } from '../../../engine.js';

/** One statement for each integer column that a rising sequence feeds. */
const SEQUENCE_MOVES = `
  SELECT format('SELECT setval(%1$s, least(max(%2$I), %4$s)::bigint) FROM %3$s
      HAVING max(%2$I) > coalesce(pg_sequence_last_value(%1$s), %5$s - 1)',
    s.seqrelid, a.attname, a.attrelid::regclass, s.seqmax, s.seqstart)
  FROM pg_sequence s
  JOIN (
    SELECT objid AS sequence, refobjid AS relation, refobjsubid AS number
    FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjsubid > 0
    UNION
    SELECT d.refobjid, f.adrelid, f.adnum
    FROM pg_depend d JOIN pg_attrdef f ON f.oid = d.objid
    WHERE d.classid = 'pg_attrdef'::regclass AND d.refclassid = 'pg_class'::regclass
  ) fed ON fed.sequence = s.seqrelid
  JOIN pg_attribute a ON a.attrelid = fed.relation AND a.attnum = fed.number
  JOIN pg_type t ON t.oid = a.atttypid
  WHERE s.seqincrement > 0 AND t.typcategory = 'N'`;

export async function sequenceMoves(clone: Clone): Promise<string[]> {
  return (await clone.query(SEQUENCE_MOVES)).rows.map(([sql]) => sql ?? '');
}

export async function readSequences(clone: Clone, tables: Table[], texts: string[]): Promise<Sequence[]> {
  const owners = tables.map(({ sqlName }) => `to_regclass(${quoteLiteral(sqlName)})`);
  const { rows } = await clone.query(`
    SELECT s.seqrelid::regclass::text, c.relname, s.seqmax,
      coalesce(pg_sequence_last_value(s.seqrelid)::numeric + s.seqincrement, s.seqstart),
      EXISTS (SELECT FROM pg_depend WHERE objid = s.seqrelid AND refobjid = ANY (ARRAY[${owners.join()}]::oid[]))
    FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid
    WHERE c.relpersistence <> 't' AND has_table_privilege(s.seqrelid, 'UPDATE') ORDER BY 1`);
  const text = texts.join('\n');
  return rows
    .filter(([, name, , , isOwned]) => isOwned === 't' || text.includes(name ?? ''))
    .map(([name, , max, next]) => ({ name: name ?? '', next: BigInt(next ?? 1), max: BigInt(max ?? 1) }))
    .filter(({ next, max }) => next <= max);
}
