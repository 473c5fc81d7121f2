import type { Command } from '../options/command.js';

export const command: Command = {
  usage: 'check <files...>',
  summary: 'Review files as new, with no git; a file with DDL is a migration on top of the schema',
  sharedFlags: true,
  async run(paths, flags) {
    const { memorySource } = await import('../../extract/memory-source.js');
    const { review } = await import('../../review/review.js');
    const { printReport } = await import('../run/print-report.js');
    const { readUserFile } = await import('../options/read-file.js');
    const { commonOptions } = await import('../run/review-flags.js');
    const { loadConfig, pathWithin, repositoryRoot, schemaOnDisk } = await import('../options/settings.js');

    const config = await loadConfig(flags);
    const root = repositoryRoot();
    const files: Record<string, string> = {};
    for (const path of paths) files[(root && pathWithin(root, path)) || path] = await readUserFile(path);
    const options = {
      ...(await commonOptions(flags, config)),
      config,
      looseFiles: true,
      externalSchema: schemaOnDisk(config.schema),
    };
    return printReport(await review(memorySource({}, files), options), flags.format);
  },
};
