import { tryParse } from '../../../sql/parse.js';
import { openingOf } from '../../../sql/words.js';
import type { DataFile } from '../../data-source.js';
import { readScript } from './script-parts.js';
import { roleOf } from './script-statement.js';

const NO_CATALOG = { searchPath: [], tables: [], functions: {} };

/** The statements of a data script that build its schema, without its rows. */
export async function schemaInScript(file: DataFile): Promise<string> {
  let ddl = '';
  for await (const parts of readScript(file))
    for (const part of parts) {
      if (part.kind !== 'statement' || openingOf(part.sql, 1)[0] === 'insert') continue;
      const role = roleOf(part.sql, tryParse(part.sql), NO_CATALOG);
      if (role === 'schema' || role === 'setting') ddl += `${part.sql};\n`;
    }
  return ddl;
}
