import { posix } from 'node:path';
import { folderOf } from '../scripts/repository.js';
import { firstNamed, inFolder, Project, shellWord, type StackFinder, type WorkflowStep } from './stack.js';

interface Manifest {
  scripts?: Record<string, unknown>;
  dependencies?: object;
  devDependencies?: object;
  packageManager?: unknown;
}

interface NodeOrm {
  /** In the names of the dependencies, one a line. */
  dependency: RegExp;
  /** In a script that applies pending migrations. */
  script: RegExp;
  /** The arguments of `npx` that do so. */
  migrate(project: Project): string | null;
}

/** `flag` and the file, unless the tool finds it unasked. */
function option(flag: string, file: string | undefined, usual: RegExp): string {
  return file === undefined || usual.test(file) ? '' : ` ${flag} ${shellWord(file)}`;
}

function prismaSchema(project: Project): string | null {
  const [schema] = project.files(/(^|\/)schema\.prisma$/);
  if (project.files(/^prisma\.config\.\w+$/).length > 0) return '';
  return schema ? option('--schema', schema, /^(prisma\/)?schema\.prisma$/) : null;
}

const hasMigrations = (project: Project): boolean => project.files(/(^|\/)migrations?\//i).length > 0;

/** Those that build on Knex come before it. */
const ORMS: Record<string, NodeOrm> = {
  Prisma: {
    dependency: /^(prisma|@prisma\/client)$/m,
    script: /\bprisma migrate deploy\b/,
    migrate(project) {
      const [schema, isVersioned] = [prismaSchema(project), project.files(/\/migration\.sql$/).length > 0];
      return schema === null ? null : `prisma ${isVersioned ? 'migrate deploy' : 'db push'}${schema}`;
    },
  },
  Drizzle: {
    dependency: /^drizzle-(orm|kit)$/m,
    script: /\bdrizzle-kit migrate\b/,
    migrate(project) {
      const [config] = project.files(/(^|\/)drizzle[\w.-]*\.config\.\w+$/);
      const verb = project.files(/(^|\/)(meta\/_journal|snapshot)\.json$/).length > 0 ? 'migrate' : 'push --force';
      return config ? `drizzle-kit ${verb}${option('--config', config, /^drizzle\.config\.(ts|js|json)$/)}` : null;
    },
  },
  TypeORM: {
    dependency: /^typeorm$/m,
    script: /\bmigration:run\b/,
    migrate(project) {
      const [source] = project.files(/(^|\/)(data-?source|ormconfig|typeorm\.config)\.[cm]?[jt]s$/i);
      const program = source?.endsWith('ts') ? 'typeorm-ts-node-commonjs' : 'typeorm';
      return source
        ? `${program} ${hasMigrations(project) ? 'migration:run' : 'schema:sync'} -d ${shellWord(source)}`
        : null;
    },
  },
  MikroORM: {
    dependency: /^@mikro-orm\/core$/m,
    script: /\bmigration:up\b/,
    migrate: (project) => `mikro-orm ${hasMigrations(project) ? 'migration:up' : 'schema:update --run'}`,
  },
  Sequelize: {
    dependency: /^(sequelize|@sequelize\/core)$/m,
    script: /\bsequelize(-cli)? db:migrate(?![:\w])/,
    migrate: (project) => (hasMigrations(project) ? 'sequelize-cli db:migrate' : null),
  },
  Kysely: {
    dependency: /^kysely$/m,
    script: /\bkysely migrate[: ]latest\b/,
    migrate: (project) =>
      project.files(/^(\.config\/)?kysely\.config\.\w+$/).length > 0 ? 'kysely migrate:latest' : null,
  },
  Objection: { dependency: /^objection$/m, script: /\bmigrate:latest\b/, migrate: knexMigrate },
  Knex: { dependency: /^knex$/m, script: /\bmigrate:latest\b/, migrate: knexMigrate },
};

function knexMigrate(project: Project): string | null {
  const [file] = project.files(/(^|\/)knexfile\.\w+$/);
  return file ? `knex migrate:latest${option('--knexfile', file, /^knexfile\.[jt]s$/)}` : null;
}

const LOCK_FILES: Record<string, string> = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
  'npm-shrinkwrap.json': 'npm',
};
const EXECUTE: Record<string, string> = { npm: 'npx', pnpm: 'pnpm exec', yarn: 'yarn', bun: 'bunx' };
const TEST_RUNNERS = {
  Vitest: /\bvitest\b/,
  Jest: /\bjest\b/,
  Mocha: /\bmocha\b/,
  AVA: /^ava\b/m,
  'node --test': /\b(node|tsx)\b.* --test\b/,
  'bun test': /\bbun test\b/,
};
const DIRECT_RUNS: Record<string, string> = { Vitest: 'vitest run', Jest: 'jest', Mocha: 'mocha', AVA: 'ava' };
const TEST_SCRIPTS = ['test', 'test:ci', 'test:integration', 'test:server', 'test:api', 'test:unit'];
/** `up` comes last, since some tools take one step for it. */
const MIGRATE_SCRIPTS = [':latest', ':deploy', ':run', '', ':up'].map(
  (verb) => new RegExp(`^(db:|database:)?migrat(e|ions?)${verb}$`),
);
/** These ask questions, wait for edits, drop the database, or need a file that no checkout has. */
const UNFIT_SCRIPT =
  /no test specified|--watch(All)?(?![=\w])|migrate (dev|reset)|--env-file[= ]|\bdocker\b|\bprod(uction)?\b/;

async function manifestOf(project: Project): Promise<Manifest> {
  try {
    return { ...JSON.parse(await project.read('package.json')) } as Manifest;
  } catch (error) {
    // A template's package.json may be no JSON, and is no application.
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}

function scriptsOf({ scripts }: Manifest): [name: string, body: string][] {
  const all = Object.entries({ ...scripts }).map(([name, body]): [string, string] => [name, String(body)]);
  return all.filter(([name, body]) => /^\w[\w:.-]*$/.test(name) && !UNFIT_SCRIPT.test(body));
}

function testScript(manifest: Manifest): [name: string, body: string] | undefined {
  return TEST_SCRIPTS.flatMap((wanted) => scriptsOf(manifest).filter(([name]) => name === wanted))[0];
}

function installCommand(manager: string, root: Project, isLocked: boolean): string {
  if (!isLocked) return `${manager} install`;
  if (manager === 'npm') return 'npm ci';
  return `${manager} install ${manager === 'yarn' && root.has('.yarnrc.yml') ? '--immutable' : '--frozen-lockfile'}`;
}

function toolSteps(manager: string, project: Project): WorkflowStep[] {
  const file = project.above('.nvmrc', '.node-version');
  const version: WorkflowStep['with'] = file ? { 'node-version-file': file } : { 'node-version': 'lts/*' };
  const own =
    manager === 'bun'
      ? { uses: 'oven-sh/setup-bun@v2' }
      : { run: 'npm install --global --force corepack && corepack enable' };
  return [{ uses: 'actions/setup-node@v7', with: version }, ...(manager === 'npm' ? [] : [own])];
}

export const node: StackFinder = {
  manifest: /^package\.json$/,
  async find(project) {
    const manifest = await manifestOf(project);
    const names = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).join('\n');
    const [name, orm] = Object.entries(ORMS).find(([, { dependency }]) => dependency.test(names)) ?? [];
    if (!name || !orm) return null;

    // In a workspace, packages are installed where the lock file is.
    const lock = project.above(...Object.keys(LOCK_FILES));
    const root = lock ? new Project(project.repository, folderOf(lock)) : project;
    const top = await manifestOf(root);
    const manager =
      /^(npm|pnpm|yarn|bun)@/.exec(String(top.packageManager))?.[1] ?? LOCK_FILES[posix.basename(lock ?? '')] ?? 'npm';
    const execute = (args: string | null | undefined): string | null => (args ? `${EXECUTE[manager]} ${args}` : null);
    const runScript = (script: string | undefined): string | null =>
      script ? `${manager} ${script === 'test' && manager !== 'bun' ? '' : 'run '}${script}` : null;

    const scripts = scriptsOf(manifest);
    const migrate =
      runScript(scripts.find(([, body]) => orm.script.test(body) && !/&&|;/.test(body))?.[0]) ??
      (name === 'Prisma'
        ? null
        : runScript(MIGRATE_SCRIPTS.flatMap((usual) => scripts.filter(([script]) => usual.test(script)))[0]?.[0])) ??
      execute(orm.migrate(project));
    const [ownTests, topTests] = [testScript(manifest), testScript(top)];
    const testRunner = firstNamed((ownTests ?? topTests)?.[1] ?? '', TEST_RUNNERS) ?? firstNamed(names, TEST_RUNNERS);
    const run = ownTests ? runScript(ownTests[0]) : topTests ? null : execute(DIRECT_RUNS[testRunner ?? '']);

    const schema = name === 'Prisma' ? prismaSchema(project) : null;
    const install = inFolder(root.folder, installCommand(manager, root, lock !== undefined));
    const generate = inFolder(
      posix.relative(root.folder, project.folder) || '.',
      `${execute('prisma generate')}${schema}`,
    );
    return {
      folder: project.folder,
      package_manager: manager,
      orm: name,
      test_runner: testRunner,
      commands: {
        setup: schema === null ? install : `${install} && ${generate}`,
        ...project.commands({ migrate, run }),
        ...root.commands({ run: !run && runScript(topTests?.[0]) }),
      },
      steps: toolSteps(manager, project),
      notes: [],
      dependencies: `${names}\n${Object.keys({ ...top.dependencies }).join('\n')}\n${await project.readAll(/\.prisma$|drizzle\.config\./)}`,
    };
  },
};
