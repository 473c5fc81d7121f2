import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UserError } from '../../schemas/user-error.js';
import { map, type Yaml } from './yaml.js';

/** The fields that are read of a model, seed, snapshot, test or source. */
export interface Node {
  resource_type: string;
  name: string;
  package_name: string;
  original_file_path: string;
  relation_name?: string | null;
  source_name?: string;
  identifier?: string;
  alias?: string;
  version?: string | number | null;
  latest_version?: string | number | null;
  language?: string;
  raw_code?: string;
  compiled_code?: string | null;
  extra_ctes?: { id: string; sql: string | null }[];
  depends_on?: { nodes?: string[] };
  config?: Yaml;
  columns?: Record<string, Yaml>;
  attached_node?: string | null;
  test_metadata?: { name: string; kwargs: Yaml };
}

export interface Manifest {
  metadata: { project_name?: string; adapter_type?: string; invocation_id?: string; generated_at?: string };
  nodes: Record<string, Node>;
  sources?: Record<string, Node>;
  unit_tests?: Record<string, Node>;
}

/** What dbt wrote for one revision. */
export interface Artifacts {
  manifest: Manifest;
  catalog?: Yaml;
  /** A second compilation, in which `is_incremental()` is true. */
  incremental?: Manifest;
}

/** Null on a side that has no project. */
export type BothArtifacts = Record<'base' | 'head', Artifacts | null>;

/** That of dbt 1.5, the first to name the project. */
const OLDEST_VERSION = 9;

export function nodesOf({ nodes, sources }: Manifest): Map<string, Node> {
  return new Map(Object.entries({ ...nodes, ...sources }));
}

async function readJson(path: string, shown: string): Promise<Yaml | undefined> {
  try {
    return map(JSON.parse(await readFile(path, 'utf8')));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    // A parser's message quotes the file, which a pull request may have linked to any other.
    throw new UserError(
      `${shown} can't be read: ${error instanceof SyntaxError ? 'it is not JSON.' : messageOf(error)}`,
    );
  }
}

/** The manifest at `path`, with the `catalog.json` beside it. Null when there is none. */
export async function readArtifacts(path: string, shown = path): Promise<Artifacts | null> {
  const manifest = await readJson(path, shown);
  if (!manifest) return null;
  const version = /\/manifest\/v(\d+)/.exec(String(map(manifest.metadata).dbt_schema_version))?.[1];
  if (!version || !manifest.nodes)
    throw new UserError(`${shown} is not a manifest of dbt.`, '`dbt compile` writes one to target/manifest.json.');
  if (Number(version) < OLDEST_VERSION)
    throw new UserError(`${shown} is from a dbt older than 1.5.`, 'Compile with a newer one.');
  const catalog = await readJson(join(dirname(path), 'catalog.json'), `The catalog.json beside ${shown}`);
  return { manifest: manifest as unknown as Manifest, catalog };
}
