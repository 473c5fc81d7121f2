import { posix } from 'node:path';
import type { Model } from '../project/model.js';
import type { SchemaProject } from '../project/schema-project.js';
import { byName, folderOf, isWithin, type Repository } from '../scripts/repository.js';
import { isForeign } from '../scripts/schema-paths.js';
import { readDrizzleSnapshot } from './drizzle-snapshot.js';
import { readPrismaSchema } from './prisma-schema.js';
import { readRailsSchema } from './rails-schema.js';

/** The files beside the migrations' folder, and those under it unless they have migrations of their own. */
async function prismaModels(repository: Repository, root: string): Promise<Model[]> {
  const all = repository.paths.filter(
    (path) => path.endsWith('.prisma') && isWithin(path, folderOf(root)) && !isForeign(path),
  );
  const texts = await repository.skim(all);
  const mains = all.filter((_, at) => /^\s*datasource\s/m.test(texts[at] ?? ''));
  // Several data sources are several schemas, such as one for each database or a generated copy.
  const files = mains.length > 1 ? all.filter((file) => file === posix.join(folderOf(root), 'schema.prisma')) : all;
  return files.length > 0 ? [readPrismaSchema(files, await repository.skim(files))] : [];
}

/** The committed files in which a project's ORM describes the schema that its migrations build. */
export async function findModels(repository: Repository, { tool, root }: SchemaProject): Promise<Model[]> {
  const read = async (file: string | undefined, reader: (file: string, text: string) => Model): Promise<Model[]> =>
    file && repository.has(file) ? [reader(file, (await repository.skim([file]))[0] ?? '')] : [];
  if (tool === 'prisma') return prismaModels(repository, root);
  if (tool === 'rails' && !root.endsWith('.sql')) return read(posix.join(folderOf(root), 'schema.rb'), readRailsSchema);
  if (tool !== 'drizzle') return [];
  const snapshots = repository.paths.filter((path) => isWithin(path, root) && path.endsWith('snapshot.json'));
  return read(snapshots.sort(byName).at(-1), readDrizzleSnapshot);
}
