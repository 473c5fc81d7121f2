import { posix } from 'node:path';
import type { DialectName } from '../../sql/dialect.js';
import type { FileTree } from '../../extract/change-source.js';
import { isApplicationFile } from '../../extract/files/sql-paths.js';
import { driversIn } from '../../sql/dialects/recognise.js';
import { folderOf, isWithin, Repository } from '../scripts/repository.js';
import { dotnet, elixir, go, jvm, php, ruby, rust } from './frameworks.js';
import { node } from './node.js';
import { dbt, python } from './python.js';
import { Project, type FoundStack, type Stack, type StackFinder } from './stack.js';

const FINDERS: StackFinder[] = [node, python, ruby, elixir, go, jvm, php, rust, dotnet, dbt];
/** The dialects whose wire protocol the recorder speaks. */
const RECORDED: DialectName[] = ['postgres'];
const NO_APPLICATION = /(^|\/)(examples?|samples?|docs?|templates?|benchmarks?|dbt_packages|integration_tests)\//;
/** A workflow would read such a name as an expression. */
const EXPRESSION = /\$\{\{/;
const SETTINGS =
  /(settings|config|database|datasource|data-source|knexfile|(^|\/)(db|env|schema|client|index))[\w./-]*\.(\w{2,6}|ya?ml)$/i;
const NO_SETTINGS = /\.(md|sql|tsx|svg|png|html|s?css)$|migrations?\/\d/;
const MAX_SETTINGS_FILES = 300;

async function readsCloneAddress(project: Project): Promise<boolean> {
  const files = project.files(SETTINGS).filter((file) => !NO_SETTINGS.test(file));
  const texts = await project.repository.skim(files.slice(0, MAX_SETTINGS_FILES).map((file) => project.path(file)));
  return texts.some((text) => /\b(DATABASE_URL|PGHOST|dj_database_url|database_url)\b|\benv\.db(_url)?\(/.test(text));
}

/** Only PostgreSQL is recorded, so commands for another database would only fail. */
async function checked(repository: Repository, { dependencies, findsClone, ...stack }: FoundStack): Promise<Stack> {
  const { migrate, run, compile } = stack.commands;
  const without = (note: string): Stack => ({ ...stack, commands: {}, steps: [], notes: [note] });
  if (dependencies !== null && !driversIn(dependencies).some((dialect) => RECORDED.includes(dialect)))
    return without('No PostgreSQL driver was found, and only PostgreSQL can be recorded.');
  if (!migrate && !run && !compile) return without('No command for its migrations or tests was found.');
  const notes = [...stack.notes];
  if (!compile && !migrate)
    notes.push('No migrate command was found, so the schema must come from SQL files or from the tests.');
  if (!compile && !run) notes.push('No tests were found, so its calls will not be run.');
  if (!findsClone && !(await readsCloneAddress(new Project(repository, stack.folder))))
    notes.push(
      'Its settings do not seem to read DATABASE_URL or PGHOST. Have them do so, or set its own variables in the commands.',
    );
  return { ...stack, notes };
}

/** The applications that use an ORM and the dbt projects, the one with the fullest commands first. Nothing is run. */
export async function detectStacks(tree: FileTree): Promise<Stack[]> {
  const paths = (await tree.list()).filter((path) => !EXPRESSION.test(path));
  const repository = new Repository(tree, paths);
  const stacks: Stack[] = [];
  for (const finder of FINDERS) {
    const manifests = paths.filter(
      (path) => finder.manifest.test(posix.basename(path)) && isApplicationFile(path) && !NO_APPLICATION.test(path),
    );
    const folders = [...new Set(manifests.map(folderOf))].sort((a, b) => a.length - b.length);
    const found: Stack[] = [];
    for (const folder of folders) {
      // The modules of one build are run from its top. A workspace's top often has no command for its packages.
      if (finder !== node && found.some((outer) => isWithin(folder, outer.folder))) continue;
      const stack = await finder.find(new Project(repository, folder));
      if (stack) found.push(await checked(repository, stack));
    }
    stacks.push(
      ...found.sort(byFullness).filter((one, at) => !found.slice(0, at).some((other) => standsFor(other, one))),
    );
  }
  return stacks.sort(byFullness);
}

/** Of the packages of a workspace that share an ORM, the one with the migrations stands for all. */
function standsFor(fuller: Stack, { orm, folder, commands }: Stack): boolean {
  const isNested = isWithin(folder, fuller.folder) || isWithin(fuller.folder, folder);
  return fuller.orm === orm && (isNested || !(commands.migrate ?? commands.compile));
}

function byFullness(a: Stack, b: Stack): number {
  const score = ({ commands }: Stack): number =>
    (commands.migrate ? 4 : 0) + (commands.run ? 2 : 0) + (commands.compile ? 1 : 0);
  return score(b) - score(a);
}
