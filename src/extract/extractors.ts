import type { Extraction } from './statement.js';

export interface SourceFile {
  path: string;
  text: string;
  /** Values for template markers. */
  variables: Record<string, string>;
}

/** Finds the statements in one kind of file. */
export type Extractor = (file: SourceFile) => Promise<Extraction>;

interface Registration {
  extensions: string[];
  /** Lazy, so that a review loads only the parsers that it needs. */
  load(): Promise<Extractor>;
}

const SQL_EXTENSIONS = ['sql', 'pgsql', 'psql'];

const EXTRACTORS: Registration[] = [
  { extensions: SQL_EXTENSIONS, load: async () => (await import('./sql-file.js')).extractSqlFile },
];

export function extensionOf(path: string): string {
  return /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '';
}

export function isSqlFile(path: string): boolean {
  return SQL_EXTENSIONS.includes(extensionOf(path));
}

export function extractorFor(path: string): Registration | undefined {
  const extension = extensionOf(path);
  return EXTRACTORS.find(({ extensions }) => extensions.includes(extension));
}
