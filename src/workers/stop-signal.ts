/** Resolves on SIGTERM or SIGINT. The handlers stay, so that a repeated signal can't cut a shutdown short. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
}
