import { once } from 'node:events';
import { homePath } from '../../schemas/home.js';
import { UserError } from '../../schemas/user-error.js';
import type { Command } from '../options/command.js';
import { JDBC_FLAGS } from '../options/jdbc-flags.js';
import { print, progress, remark } from '../terminal/output.js';

export const command: Command = {
  usage: 'serve',
  summary: 'Serve the local API, its page and the step environment (HOST, PORT)',
  sharedFlags: true,
  flags: [
    { flag: '--max-steps <n>', description: 'steps in an episode (default: 10)', number: true },
    { flag: '--max-episodes <n>', description: 'episodes in play at once (default: 100)', number: true },
    { flag: '--idle-seconds <n>', description: 'when an idle episode expires (default: 900)', number: true },
    ...JDBC_FLAGS,
  ],
  async run(_args, flags) {
    const host = process.env.HOST || '127.0.0.1';
    const port = Number(process.env.PORT || 8000);
    if (!Number.isInteger(port) || port < 0 || port > 65535)
      throw new UserError('PORT is not a port number.', 'Set it to a number from 0 to 65535.');
    const { SAMPLE_DATABASE, sampleQueries } = await import('../../server/workbench/samples.js');
    const { startServer } = await import('../../server/start-server.js');
    const { withSourceOrWorkspace } = await import('../run/workspace.js');
    const isSample =
      [flags.schema, flags.data, flags.config, flags.jdbcUrl].every((given) => given === undefined) && !flags.sourceUrl;

    return withSourceOrWorkspace(
      isSample ? { ...flags, ...SAMPLE_DATABASE } : flags,
      async ({ testbed, config }, source) => {
        progress('Loading the data');
        // Data that can't be loaded should stop the start, not the first request.
        if (testbed.hasUserData) await testbed.withRows({ size: 'large' }, async () => undefined);
        const { maxSteps, maxEpisodes, idleSeconds } = flags as Record<string, number | undefined>;
        const workbench = {
          testbed,
          config,
          source,
          samples: isSample ? await sampleQueries() : [],
          budgetSeconds: flags.budget ?? 60,
          runsFolder: homePath('runs'),
          environment: { maxSteps, maxEpisodes, idleSeconds },
        };
        const server = await startServer(workbench, host, port);
        print(`Listening on ${server.url}${isSample ? ', with the sample database' : ''}`);
        if (!['127.0.0.1', 'localhost', '::1'].includes(host))
          remark('There is no login: anyone who can reach this address can read the database.');
        await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
        await server.close();
        return 0;
      },
    );
  },
};
