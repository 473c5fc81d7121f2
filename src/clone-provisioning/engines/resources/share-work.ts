/** Overlapping calls with one key share one run of `work`. */
export function shareWork<T>(running: Map<string, Promise<unknown>>, key: string, work: () => Promise<T>): Promise<T> {
  if (!running.has(key))
    running.set(
      key,
      work().finally(() => running.delete(key)),
    );
  return running.get(key) as Promise<T>;
}
