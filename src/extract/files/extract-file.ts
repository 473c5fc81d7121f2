import { extractorFor } from './extractors.js';
import type { SourceFile } from '../extractor.js';
import { MAX_QUERY_FILE_BYTES, megabytes, tooLarge } from '../limits.js';
import type { Extraction } from '../statement.js';

export interface ExtractOptions {
  /** Values for template markers, from the config. */
  variables?: Record<string, string>;
  /** The dialect of a file that shows none of its own. With `duckdb`, PostgreSQL's parser does not judge it. */
  dialect?: SourceFile['dialect'];
}

/** The statements of one file, in order. A file of no known kind is read as SQL. */
export async function extractFile(path: string, text: string, options: ExtractOptions = {}): Promise<Extraction> {
  if (text.length > MAX_QUERY_FILE_BYTES)
    return tooLarge(path, `It is ${megabytes(text.length)}, and the limit is ${megabytes(MAX_QUERY_FILE_BYTES)}.`);
  const extract = (await extractorFor(path)?.load()) ?? (await import('./sql-file.js')).extractSqlFile;
  const extraction = await extract({ path, text, variables: options.variables ?? {}, dialect: options.dialect });
  const uses = new Map<string, number>();
  for (const statement of extraction.statements) {
    const use = (uses.get(statement.id) ?? 0) + 1;
    uses.set(statement.id, use);
    if (statement.name === null) statement.id += use;
    else if (use > 1) statement.id += `#${use}`;
  }
  return extraction;
}
