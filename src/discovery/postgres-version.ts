import type { SchemaProject, Script } from './project/schema-project.js';
import { folderOf, isWithin, sharedDepth, type Repository } from './scripts/repository.js';

const IMAGE =
  /(?<![\w.-])(?:postgres(?:ql)?:|postgis:|(?:pgvector:(?:[\d.]+-)?|timescaledb(?:-ha)?:(?:[\w.]+-)?)pg)(?:\$\{\w+:?-)?(\d{1,2})(?![\w@])/g;
/** Most telling first. */
const SOURCES: [RegExp, RegExp][] = [
  [/(^|\/)supabase\/config\.toml$/, /^major_version\s*=\s*(\d+)/gm],
  [/(^|\/)(\.tool-versions|\.?mise\.toml)$/, /^postgres(?:ql)?[\s="]+(\d+)/gm],
  [/(^|\/)(docker-)?compose([.-][\w.-]+)?\.ya?ml$/, IMAGE],
  [/^(\.github\/workflows\/[^/]+|\.gitlab-ci|\.circleci\/config)\.ya?ml$/, IMAGE],
];
const FILES_PER_SOURCE = 4;
const DUMP_HEADER = /^-- Dumped from database version (\d+)/gm;

/** Of several versions, as in a test matrix, the oldest is the one that may refuse a statement. */
function oldestIn(text: string, pattern: RegExp): number | null {
  const majors = [...text.replace(/^[ \t]*#.*/gm, '').matchAll(pattern)].map(([, major]) => Number(major));
  const plausible = majors.filter((major) => major >= 9 && major < 40);
  return plausible.length > 0 ? Math.min(...plausible) : null;
}

export function versionFiles(repository: Repository): string[] {
  return repository.paths.filter((path) => /(ml|versions)$/.test(path) && SOURCES.some(([name]) => name.test(path)));
}

/** The PostgreSQL version that the files nearest to `root` name. */
export async function findPostgresVersion(
  repository: Repository,
  candidates: string[],
  root: string,
  scripts: Script[],
): Promise<SchemaProject['postgresVersion']> {
  const rank = (path: string): number =>
    (isWithin(root, folderOf(path)) ? 100 : 0) +
    10 * sharedDepth(path, root) +
    (/test|ci\b/.test(path) ? 1 : 0) -
    path.length / 100;
  for (const [name, pattern] of SOURCES) {
    const files = candidates.filter((path) => name.test(path)).sort((a, b) => rank(b) - rank(a));
    for (const file of files.slice(0, FILES_PER_SOURCE)) {
      const major = oldestIn(await repository.read(file), pattern);
      if (major) return { major, file };
    }
  }
  const dump = scripts.find(({ kind }) => kind === 'snapshot');
  const major = dump && oldestIn(dump.sql.slice(0, 500), DUMP_HEADER);
  return dump && major ? { major, file: dump.file } : null;
}
