import type { Catalog } from '../../sql/catalog.js';
import { bodiesOf } from '../../sql/reach.js';
import type { Signature } from '../../sql/signature.js';
import { plainLexemes } from '../../sql/tokens.js';
import type { SideStatement } from '../comparison/comparison.js';

const KEY_TYPES = ['uuid', 'int', 'integer', 'bigint', 'int4', 'int8'];
/** These hold a document, and their parts have settings of their own. */
const DOCUMENTS = /\.(claims?|headers|cookies)'$/;
const STAND_IN_TYPES: Record<string, string> = {
  anyelement: 'int4',
  anycompatible: 'int4',
  anynonarray: 'int4',
  anyarray: 'int4[]',
  anycompatiblearray: 'int4[]',
};

/** The application's own settings that these routines read, such as the caller's id, each with the type it is read as. */
function settingsRead(name: string, catalogs: Catalog[]): Map<string, string> {
  const settings = new Map<string, string>();
  for (const words of catalogs.flatMap((catalog) => bodiesOf([name], catalog)).map(plainLexemes))
    words.forEach((word, at) => {
      const literal = words[at + 2] ?? '';
      if (word !== 'current_setting' || !literal.startsWith("'") || !literal.includes('.') || DOCUMENTS.test(literal))
        return;
      // Only the start of a name that the body builds.
      if (![',', ')', ':'].includes(words[at + 3] ?? '')) return;
      const end = words.indexOf(';', at);
      const rest = words.slice(at, end < 0 ? undefined : end);
      settings.set(literal, rest.find((type, i) => rest[i - 1] === ':' && KEY_TYPES.includes(type)) ?? 'text');
    });
  return settings;
}

/** A call whose arguments, and the settings that it reads, are parameters. `catalogs` are the schemas that it runs on. */
export function callOf({ name, sqlName, kind, inputs, isOpenRecord }: Signature, catalogs: Catalog[]): SideStatement {
  const paramNames: (string | null)[] = [];
  const param = (label: string | null, type: string): string =>
    `$${paramNames.push(label)}::${STAND_IN_TYPES[type] ?? type}`;
  const given = inputs.map(({ name: label, type, isOutput, isVariadic }) =>
    isOutput ? 'NULL' : `${isVariadic ? 'VARIADIC ' : ''}${param(label, type)}`,
  );
  const call = `${sqlName}(${given.join(', ')})`;
  if (kind === 'procedure') return { sql: `CALL ${call}`, paramNames };
  const select = isOpenRecord ? `SELECT ${call}` : `SELECT * FROM ${call}`;
  const sets = [...settingsRead(name, catalogs)].map(
    ([setting, type]) => `set_config(${setting}, ${param(setting, type)}::text, true)`,
  );
  if (sets.length === 0) return { sql: select, paramNames };
  // The reference to `caller` has the settings made before the call.
  const caller = `(SELECT concat(${sets.join(', ')}) AS is_set OFFSET 0) caller`;
  return {
    sql: `SELECT result.* FROM ${caller}, LATERAL (${select} WHERE is_set IS NOT NULL OFFSET 0) result`,
    paramNames,
  };
}
