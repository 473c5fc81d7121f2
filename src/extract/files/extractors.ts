import type { Extractor } from '../extractor.js';
import { extensionOf, SQL_EXTENSIONS } from '../file-kinds.js';
import type { Language } from '../source/language.js';

interface Registration {
  extensions: string[];
  /** Lazy, so that a review loads only the parsers that it needs. */
  load(): Promise<Extractor>;
  language?(): Promise<Language>;
}

function source(extensions: string, language: () => Promise<Language>): Registration {
  const load = async (): Promise<Extractor> =>
    (await import('../source/source-file.js')).sourceExtractor(await language());
  return { extensions: extensions.split(' '), load, language };
}

const EXTRACTORS: Registration[] = [
  { extensions: SQL_EXTENSIONS, load: async () => (await import('./sql-file.js')).extractSqlFile },
  source('ts mts cts', async () => (await import('../source/languages/typescript.js')).typescript),
  source('tsx', async () => (await import('../source/languages/typescript.js')).tsx),
  source('js mjs cjs jsx', async () => (await import('../source/languages/typescript.js')).javascript),
  source('py', async () => (await import('../source/languages/python.js')).python),
  source('go', async () => (await import('../source/languages/go.js')).go),
  source('java', async () => (await import('../source/languages/java.js')).java),
  source('kt kts', async () => (await import('../source/languages/kotlin.js')).kotlin),
  source('rb rake', async () => (await import('../source/languages/ruby.js')).ruby),
  source('rs', async () => (await import('../source/languages/rust.js')).rust),
  source('cs', async () => (await import('../source/languages/csharp.js')).csharp),
  source('php', async () => (await import('../source/languages/php.js')).php),
];

export function extractorFor(path: string): Registration | undefined {
  const extension = extensionOf(path);
  return EXTRACTORS.find(({ extensions }) => extensions.includes(extension));
}
