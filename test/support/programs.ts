import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';

const TOOLS = resolve('.tools');
const UNPACKED = join(TOOLS, 'debian');

const PACKAGES = {
  initdb: { debian: 'postgresql', conda: 'postgresql', brew: 'postgresql@17' },
  'redis-server': { debian: 'redis-server', conda: 'redis-server', brew: 'redis' },
};
type Program = keyof typeof PACKAGES;

const within = (folder: string) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);
const onPath = () => (process.env.PATH ?? '').split(delimiter);

function folders() {
  const versioned = [
    ...within('/usr/lib/postgresql'),
    ...within(join(UNPACKED, 'usr/lib/postgresql')),
    ...['/opt/homebrew/opt', '/usr/local/opt', '/usr'].flatMap(within).filter((path) => /postgresql|pgsql/.test(path)),
  ].reverse();
  return [...onPath(), ...[...versioned, ...within(TOOLS), join(UNPACKED, 'usr')].map((path) => join(path, 'bin'))];
}

const find = (name: string, places = folders()) => places.map((place) => join(place, name)).find(existsSync);

function run(command: string[], cwd?: string) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  return execFileSync(command[0]!, command.slice(1), { cwd, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 26 });
}

function installWithApt(program: Program) {
  const apt = process.getuid?.() === 0 ? ['apt-get'] : ['sudo', '-n', 'DEBIAN_FRONTEND=noninteractive', 'apt-get'];
  run([...apt, 'update']);
  run([...apt, 'install', '-y', '--no-install-recommends', PACKAGES[program].debian]);
}

function installWithConda(program: Program) {
  const conda = ['micromamba', 'mamba', 'conda'].find((name) => find(name, onPath())) ?? 'micromamba';
  const name = PACKAGES[program].conda;
  run([conda, 'create', '-y', '-p', join(TOOLS, name), '--override-channels', '-c', 'conda-forge', name]);
}

/** Needs no root: apt keeps its lists in a folder of ours, and the packages are only unpacked. */
function unpackDebianPackages(program: Program) {
  const state = join(TOOLS, 'apt');
  const downloads = join(state, program);
  for (const folder of [join(state, 'lists/partial'), downloads]) mkdirSync(folder, { recursive: true });
  const apt = [
    'apt-get',
    '-o',
    `Dir::State::Lists=${join(state, 'lists')}`,
    '-o',
    `Dir::Cache=${state}`,
    '-o',
    'Debug::NoLocking=1',
  ];
  run([...apt, 'update']);
  const plan = run([...apt, 'install', '--simulate', '--no-install-recommends', PACKAGES[program].debian]);
  run([...apt, 'download', ...[...plan.matchAll(/^Inst (\S+)/gm)].map((match) => match[1]!)], downloads);
  for (const file of within(downloads)) run(['dpkg', '-x', file, UNPACKED]);
}

function installWithBrew(program: Program) {
  run(['brew', 'install', PACKAGES[program].brew]);
}

function install(program: Program) {
  console.error(`Installing ${PACKAGES[program].debian} for the tests…`);
  const failures = [];
  for (const way of [installWithApt, installWithConda, unpackDebianPackages, installWithBrew]) {
    try {
      way(program);
      const found = find(program);
      if (found) return found;
    } catch (error) {
      failures.push(
        `  ${way.name}: ${String((error as Error).message)
          .trim()
          .split('\n')
          .at(-1)}`,
      );
    }
  }
  throw new Error(
    [
      `The tests need ${PACKAGES[program].debian}, and could not install it:`,
      ...failures,
      'Install it yourself, or set QUERYDOC_TEST_POSTGRES_URL and QUERYDOC_TEST_REDIS_URL to disposable servers.',
    ].join('\n'),
  );
}

/** The folder that holds `program`, which is installed if it is missing, and the environment to run it in. */
export function locate(program: Program) {
  const bin = dirname(realpathSync(find(program) ?? install(program)));
  const libraries = ['usr/lib', 'lib'].flatMap((folder) => within(join(UNPACKED, folder)));
  const env: NodeJS.ProcessEnv = { PATH: process.env.PATH, LC_ALL: 'C' };
  if (bin.startsWith(UNPACKED)) env.LD_LIBRARY_PATH = libraries.join(delimiter);
  return { bin, env };
}
