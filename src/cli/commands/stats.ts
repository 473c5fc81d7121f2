import { messageOf, UserError } from '../../schemas/user-error.js';
import type { Command } from '../options/command.js';

async function save(path: string, text: string): Promise<void> {
  const { writeFile } = await import('node:fs/promises');
  try {
    await writeFile(path, `${text}\n`);
  } catch (error) {
    throw new UserError(`Could not write ${path}: ${messageOf(error)}`, 'Give --out a file in a folder that exists.');
  }
}

export const command: Command = {
  usage: 'stats',
  summary: 'Export table sizes and planner statistics from a database, for --stats',
  sharedFlags: true,
  flags: [
    { flag: '--out <file>', description: 'write to this file (default: standard output)' },
    { flag: '--with-values', description: 'include common values and histograms, which are data from your rows' },
  ],
  async run(_args, { sourceUrl, timeout, out, withValues, format }) {
    if (!sourceUrl)
      throw new UserError('There is no database to read.', 'Name one with --source-url or QUERYDOC_SOURCE_URL.');
    const { openSource } = await import('../../clone-provisioning/engines/postgres/source/open-source.js');
    const { exportStatistics } = await import('../../clone-provisioning/statistics/export-statistics.js');
    const { counted } = await import('../../schemas/counted.js');
    const { printJson } = await import('../terminal/output.js');

    const source = await openSource(sourceUrl, { timeoutMs: timeout ? timeout * 1000 : undefined });
    const statistics = await exportStatistics(source, { withValues: withValues === true }).finally(() =>
      source.close(),
    );
    if (typeof out === 'string') await save(out, JSON.stringify(statistics, null, 2));
    if (typeof out !== 'string' || format === 'json') printJson(statistics);

    const unknown = statistics.tables.filter(({ rows }) => rows === null).length;
    const notes = [
      `Exported ${counted(statistics.tables.length, 'table')}, ${statistics.has_values ? 'with' : 'without'} column values.`,
      unknown > 0 && `The size of ${counted(unknown, 'table')} is unknown; run ANALYZE there first.`,
    ];
    process.stderr.write(`${notes.filter(Boolean).join(' ')}\n`);
    return 0;
  },
};
