export default async function globalTeardown() {
  for (const cleanUp of globalThis.querydocCleanUps) await cleanUp();
}
