import { dataFromTree, type DataSource } from '../clone-provisioning/data-source.js';
import type { Engine } from '../clone-provisioning/engine.js';
import { openTestbed } from '../clone-provisioning/testbeds/open-testbed.js';
import { emptyProject } from '../discovery/project/schema-project.js';
import type { Testbed } from '../clone-provisioning/testbed.js';
import type { FileTree } from '../extract/change-source.js';
import { readText } from '../extract/read-text.js';
import { counted } from '../schemas/counted.js';
import type { Statistics } from '../schemas/statistics.js';
import { UserError } from '../schemas/user-error.js';
import type { DatabaseWork, ReviewContext } from './work.js';

/** One database before and after a change. They are the same testbed when the schema is untouched. */
export interface Databases {
  base: Testbed;
  head: Testbed;
  statistics: Statistics | null;
}

export async function dataOf(tree: FileTree, { config, options }: ReviewContext): Promise<DataSource | undefined> {
  return options.externalData ?? (config.data === undefined ? undefined : dataFromTree(tree, config.data));
}

async function statisticsOf({ source, config, options }: ReviewContext): Promise<Statistics | null> {
  if (options.externalStats === undefined && config.stats === undefined) return null;
  const text = options.externalStats ?? (await readText(source.base, config.stats ?? ''));
  if (text === null) {
    throw new UserError(
      `There is no statistics file at ${config.stats} in the base revision.`,
      'Write one with `querydoc stats` and commit it.',
    );
  }
  return (await import('../clone-provisioning/statistics/parse-statistics.js')).parseStatistics(text);
}

export async function withDatabases<T>(
  work: DatabaseWork,
  engine: Engine,
  context: ReviewContext,
  use: (databases: Databases) => Promise<T>,
): Promise<T> {
  const { source, options } = context;
  const { seed } = options;
  const statistics = await statisticsOf(context);
  const headProject = work.head ?? emptyProject();
  const opened: Testbed[] = [];
  const open = async (project = emptyProject(), data?: DataSource): Promise<Testbed> => {
    opened.push(await openTestbed({ engine, project, data, seed }));
    return opened.at(-1) as Testbed;
  };
  try {
    options.onProgress?.('Building the schema');
    if (!work.plan) {
      const only = await open(headProject, await dataOf(source.head, context));
      return await use({ base: only, head: only, statistics });
    }
    // The base's data is carried through the migrations. Data that the change itself brings fits only the head.
    const baseData = work.base
      ? await dataOf(source.base, context).catch(() => dataOf(source.head, context))
      : undefined;
    const base = await open(
      work.base ? { ...work.base, explicit: work.base.explicit && options.looseFiles } : undefined,
      baseData,
    );
    const { appended } = work.plan;
    const head = appended
      ? await base.migrate(appended)
      : await open({ ...headProject, explicit: false }, await dataOf(source.head, context));
    return await use({ base, head, statistics });
  } finally {
    await Promise.allSettled(opened.map((testbed) => testbed.close()));
  }
}

/** Names the parts of the merged schema that could not be built. */
export function gapNote({ gaps }: Testbed): string[] {
  if (gaps.length === 0) return [];
  const examples = gaps
    .slice(0, 3)
    .map(({ file, line, reason }) => `\`${file}:${line}\` (${reason.replace(/\.$/, '')})`);
  const more = gaps.length > examples.length ? ' `querydoc doctor` lists them all.' : '';
  return [`${counted(gaps.length, 'part')} of the schema could not be built: ${examples.join('; ')}.${more}`];
}
