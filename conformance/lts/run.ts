// Runs the suites that depend on Node's version, and the built release, on the newest LTS from conda-forge.
import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { condaPackages } from '../support/install.js';

const bin = await condaPackages('node', ['nodejs=26.10.0']);
const jest = ['test', '--', '--config', 'conformance/lts/jest.config.js', ...process.argv.slice(2)];
const env = { ...process.env, PATH: bin + delimiter + process.env.PATH };
process.exitCode = spawnSync('npm', jest, { env, stdio: 'inherit' }).status ?? 1;
