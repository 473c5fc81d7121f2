import { folderOf } from '../scripts/repository.js';
import { firstNamed, shellWord, type Project, type StackFinder, type WorkflowStep } from './stack.js';

const REQUIREMENTS = /^(requirements[\w.-]*|[\w-]+[-_]requirements|requirements\/\w+)\.txt$/;
const MANIFESTS = new RegExp(`^(pyproject\\.toml|Pipfile|setup\\.(py|cfg))$|${REQUIREMENTS.source}`);
const ORMS = {
  Django: /(^|["'\s])django(?![\w-])/im,
  SQLModel: /\bsqlmodel\b/i,
  SQLAlchemy: /sqlalchemy|\balembic\b/i,
  Peewee: /\bpeewee\b/i,
  Tortoise: /\btortoise-orm\b/i,
};
const MANAGERS: [lock: string, name: string, install: string][] = [
  ['uv.lock', 'uv', 'uv sync --frozen'],
  ['poetry.lock', 'poetry', 'poetry install'],
  ['pdm.lock', 'pdm', 'pdm install'],
  ['Pipfile', 'pipenv', 'pipenv install --dev'],
];

interface Environment {
  manager: string;
  install: string;
  /** Goes before the name of a program that was installed. */
  prefix: string;
  steps: WorkflowStep[];
}

/** Each checkout gets an environment of its own, since the base and the head may pin other versions. */
function pipEnvironment(project: Project, packages: string): Environment {
  const install = `python3 -m venv .venv && .venv/bin/pip install ${packages}`;
  return { manager: 'pip', install, prefix: '.venv/bin/', steps: [setupPython(project)] };
}

function setupPython(project: Project): WorkflowStep {
  const file = project.above('.python-version');
  return {
    uses: 'actions/setup-python@v7',
    with: file ? { 'python-version-file': file } : { 'python-version': '3.13' },
  };
}

async function environmentOf(project: Project): Promise<Environment> {
  const [, manager, install] =
    MANAGERS.find(([lock]) => (lock === 'uv.lock' ? project.above(lock) : project.has(lock))) ?? [];
  if (manager && install)
    return {
      manager,
      install,
      prefix: `${manager} run `,
      steps: [setupPython(project), { run: `pipx install ${manager}` }],
    };
  const files = project.files(REQUIREMENTS).filter((file) => !/docs?|prod|lint/.test(file));
  if (files.length > 0) return pipEnvironment(project, files.map((file) => `-r ${shellWord(file)}`).join(' '));
  const sections = (await project.read('pyproject.toml')).split(/^(?=\[)/m);
  const listsIn = (heading: string): string[] =>
    sections.find((section) => section.startsWith(heading))?.match(/^(main|tests?|dev)(?=\s*=)/gm) ?? [];
  const [extras, groups] = [listsIn('[project.optional-dependencies]'), listsIn('[dependency-groups]')];
  const own = groups.includes('main') ? [] : [`-e ${shellWord(extras.length > 0 ? `.[${extras.join()}]` : '.')}`];
  // Groups need a newer pip than Python brings.
  const upgrade = groups.length > 0 ? ['--upgrade pip && .venv/bin/pip install'] : [];
  return pipEnvironment(project, [...upgrade, ...own, ...groups.map((group) => `--group ${group}`)].join(' '));
}

function migrateCommand(project: Project, dependencies: string, manage: string | undefined): string | null {
  if (manage) return `python ${manage} migrate --noinput`;
  if (/\bflask[-_]migrate\b/i.test(dependencies)) return 'flask db upgrade';
  if (/\baerich\b/.test(dependencies)) return 'aerich upgrade';
  const [config] = project.files(/(^|\/)alembic\.ini$/);
  if (config) return `alembic ${folderOf(config) === '.' ? '' : `-c ${shellWord(config)} `}upgrade head`;
  return /^\[tool\.alembic\]/m.test(dependencies) ? 'alembic upgrade head' : null;
}

export const python: StackFinder = {
  manifest: /^(pyproject\.toml|Pipfile|setup\.py|requirements(-\w+)?\.txt|manage\.py)$/,
  async find(project) {
    const dependencies = (await project.readAll(MANIFESTS)).replace(/^\s*#.*/gm, '');
    const orm = firstNamed(dependencies, ORMS);
    if (!orm) return null;
    const { manager, install, prefix, steps } = await environmentOf(project);
    const [manage] = orm === 'Django' ? project.files(/(^|\/)manage\.py$/).map(shellWord) : [];
    const hasTests = project.files(/(^|\/)(test\w*|\w+_test)\.py$/).length > 0;
    const testRunner = !hasTests
      ? null
      : /\bpytest\b/.test(dependencies)
        ? 'pytest'
        : manage
          ? 'manage.py test'
          : 'unittest';
    const runs = {
      pytest: 'python -m pytest',
      'manage.py test': `python ${manage} test --noinput`,
      unittest: 'python -m unittest',
    };
    const migrate = migrateCommand(project, dependencies, manage);
    const commands = project.commands({
      setup: install,
      migrate: migrate && prefix + migrate,
      run: testRunner && prefix + runs[testRunner],
    });
    return {
      folder: project.folder,
      package_manager: manager,
      orm,
      test_runner: testRunner,
      commands,
      steps,
      notes: [],
      dependencies,
    };
  },
};

export const dbt: StackFinder = {
  manifest: /^dbt_project\.yml$/,
  async find(project) {
    const [profiles] = project.files(/(^|\/)profiles\.ya?ml$/);
    const adapter = /^\s+type:\s*["']?([a-z]+)/m.exec(profiles ? await project.read(profiles) : '')?.[1] ?? 'duckdb';
    const { manager, install, prefix, steps } = /\bdbt-/.test(await project.readAll(MANIFESTS))
      ? await environmentOf(project)
      : pipEnvironment(project, `dbt-${adapter}`);
    const hasPackages = project.has('packages.yml') || project.has('dependencies.yml');
    const commands = project.commands({
      setup: hasPackages ? `${install} && ${prefix}dbt deps` : install,
      compile: `${prefix}dbt compile${profiles ? ` --profiles-dir ${shellWord(folderOf(profiles))}` : ''}`,
    });
    const notes = profiles ? [] : ['The project has no profiles.yml, and dbt needs one to compile.'];
    const found = { package_manager: manager, orm: 'dbt', test_runner: null, commands, steps, notes };
    return { ...found, folder: project.folder, dependencies: null, findsClone: true };
  },
};
