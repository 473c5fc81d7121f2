import type { Command } from '../options/command.js';

export const command: Command = {
  usage: 'app',
  summary: "Receive the GitHub App's webhooks and queue them",
  sharedFlags: false,
  async run() {
    const { appSettingsSchema, readSettings } = await import('../../schemas/service-settings.js');
    const settings = readSettings(appSettingsSchema, process.env);
    const { openReceiver, WEBHOOK_PATH } = await import('../../app/receiver.js');
    const { createLog } = await import('../../workers/log.js');
    const { serveStatus } = await import('../../workers/status-server.js');
    const { stopSignal } = await import('../../workers/stop-signal.js');

    const stopped = stopSignal();
    const log = createLog(settings.LOG_LEVEL, process.env);
    const receiver = await openReceiver(settings, log);
    try {
      const server = await serveStatus(receiver, settings.HOST, settings.PORT, { [WEBHOOK_PATH]: receiver.receive });
      log.info({ url: server.url + WEBHOOK_PATH }, 'listening');
      log.info({ signal: await stopped }, 'stopping');
      await server.close();
    } finally {
      await receiver.close();
    }
    return 0;
  },
};
