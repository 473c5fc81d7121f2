import type { Command } from '../options/command.js';

export const command: Command = {
  usage: 'worker',
  summary: "Review the pull requests that the GitHub App's receiver queued",
  sharedFlags: true,
  async run(_args, flags) {
    const { readSettings, workerSettingsSchema } = await import('../../schemas/service-settings.js');
    const settings = readSettings(workerSettingsSchema, process.env);
    const privateKey = (await import('../../workers/private-key.js')).readPrivateKey(process.env);
    const { createLog } = await import('../../workers/log.js');
    const { serveStatus } = await import('../../workers/status-server.js');
    const { stopSignal } = await import('../../workers/stop-signal.js');
    const { startWorker } = await import('../../workers/worker.js');
    const { commonOptions } = await import('../run/review-flags.js');
    const { namedConfig, schemaOnDisk } = await import('../options/settings.js');

    const review = {
      ...(await commonOptions(flags, flags)),
      config: await namedConfig(flags),
      externalSchema: flags.schema === undefined ? undefined : schemaOnDisk(flags.schema),
      onProgress: undefined,
    };
    const stopped = stopSignal();
    const log = createLog(settings.LOG_LEVEL, process.env);
    const worker = await startWorker({ settings, privateKey, review, log });
    try {
      const port = settings.QUERYDOC_WORKER_PORT;
      const server = port === undefined ? null : await serveStatus(worker, settings.HOST, port);
      log.info({ url: server?.url, concurrency: settings.QUERYDOC_CONCURRENCY }, 'working');
      log.info({ signal: await stopped }, 'stopping');
      await server?.close();
    } finally {
      await worker.close();
    }
    // A review that was handed back may still be waiting on something.
    setTimeout(() => process.exit(), 500).unref();
    return 0;
  },
};
