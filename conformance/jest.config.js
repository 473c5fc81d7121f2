import base from '../jest.config.js';

export default {
  ...base,
  rootDir: '..',
  roots: ['<rootDir>/conformance'],
  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/conformance/lts/'],
  // The first test that needs a tool waits for it to be installed.
  testTimeout: 900_000,
};
