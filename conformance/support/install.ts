import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { lock } from 'proper-lockfile';
import { APT } from '../../test/support/apt.js';
import { run } from './run.js';

const TOOLS = resolve(process.env.QUERYDOC_TEST_TOOLS ?? '.tools');

/** A folder that `install` has filled, once for each value of `pins`, however many runs ask for it at the same time. */
export async function installed(name: string, pins: unknown, install: (folder: string) => Promise<unknown>) {
  const folder = join(TOOLS, `${name}-${createHash('sha256').update(JSON.stringify(pins)).digest('hex').slice(0, 8)}`);
  const marker = join(folder, '.installed');
  if (existsSync(marker)) return folder;
  mkdirSync(TOOLS, { recursive: true });
  const release = await lock(folder, { realpath: false, stale: 60_000, retries: { retries: 1800, factor: 1 } });
  try {
    if (existsSync(marker)) return folder;
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    await install(folder);
    writeFileSync(marker, JSON.stringify(pins));
    return folder;
  } finally {
    await release();
  }
}

/** The `node_modules` folder of these packages. Their install scripts run only with `scripts`. */
export async function npmPackages(name: string, dependencies: Record<string, string>, { scripts = false } = {}) {
  const folder = await installed(name, [dependencies, scripts], (cwd) => {
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ private: true, dependencies }));
    return run(['npm', 'install', '--no-audit', '--no-fund', `--ignore-scripts=${!scripts}`], { cwd });
  });
  return join(folder, 'node_modules');
}

/** The `bin` folder of a virtual environment with these `name==version` requirements. */
export async function pythonPackages(name: string, requirements: string[]) {
  const folder = await installed(name, requirements, async (folder) => {
    await run(['python3', '-m', 'venv', folder]);
    await run([join(folder, 'bin/pip'), 'install', '--quiet', '--disable-pip-version-check', ...requirements]);
  });
  return join(folder, 'bin');
}

/** The class path of these `group:artifact:version` coordinates and all that they need. */
export async function mavenPackages(name: string, coordinates: string[]) {
  const folder = await installed(name, coordinates, (cwd) => {
    const identity = (coordinate: string) => {
      const [group, artifact, version] = coordinate.split(':');
      return `<groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>`;
    };
    const dependencies = coordinates.map((coordinate) => `<dependency>${identity(coordinate)}</dependency>`).join('');
    writeFileSync(
      join(cwd, 'pom.xml'),
      `<project><modelVersion>4.0.0</modelVersion>${identity(`conformance:${name}:1`)}<dependencies>${dependencies}</dependencies></project>`,
    );
    const copy = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
    return run(['mvn', '--batch-mode', '--quiet', copy, '-DoutputDirectory=lib'], { cwd });
  });
  return join(folder, 'lib', '*');
}

/** The folder that holds the program built from `package@version`. */
export function goProgram(name: string, pinned: string, tags: string[] = []) {
  return installed(name, [pinned, tags], (folder) =>
    run(['go', 'install', `-tags=${tags.join(',')}`, pinned], {
      cwd: folder,
      env: { GOBIN: folder, CGO_ENABLED: '0' },
    }),
  );
}

/** The `bin` folder of a debug build of `crate@version`, with only these features. */
export async function cargoProgram(name: string, pinned: string, features: string[]) {
  const folder = await installed(name, [pinned, features], (cwd) => {
    const only = ['--no-default-features', `--features=${features.join(',')}`];
    const env = { CARGO_PROFILE_DEV_DEBUG: '0' };
    return run(['cargo', 'install', '--debug', '--locked', '--root', cwd, ...only, pinned], { cwd, env });
  });
  return join(folder, 'bin');
}

const isOnPath = (program: string) =>
  process.env.PATH!.split(delimiter).some((folder) => existsSync(join(folder, program)));

/** The `bin` folder of these `name=version` packages of conda-forge. */
export async function condaPackages(name: string, packages: string[]) {
  const conda = ['mamba', 'conda'].find((program) => !isOnPath('micromamba') && isOnPath(program)) ?? 'micromamba';
  const folder = await installed(name, packages, (folder) =>
    run([conda, 'create', '-y', '-p', join(folder, 'env'), '--override-channels', '-c', 'conda-forge', ...packages]),
  );
  return join(folder, 'env/bin');
}

/** Installs on the machine itself, in the versions that its Debian release fixes. */
export async function debianPackages(name: string, packages: string[]) {
  await installed(name, packages, async () => {
    await run([...APT, 'update']);
    await run([...APT, 'install', '-y', '--no-install-recommends', ...packages], {
      env: { DEBIAN_FRONTEND: 'noninteractive' },
    });
  });
}
