import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/conformance/lts', '<rootDir>/test'],
  // V8's flags and WebAssembly, the native addon, and child processes. The release's test runs every entry point.
  testMatch: [
    '**/conformance/lts/*.test.ts',
    '**/test/clone-provisioning/engines/pglite.test.ts',
    '**/test/clone-provisioning/duckdb/interrupted.test.ts',
    '**/test/record/commands.test.ts',
  ],
};
