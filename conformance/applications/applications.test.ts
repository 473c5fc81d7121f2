import { readFileSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { parse } from 'yaml';
import { maskReport } from '../../src/report/mask.js';
import { markedChange, reported } from '../../test/support/marked-change.js';
import { git, gitChange } from '../../test/support/git-change.js';
import { runProgram } from '../../test/support/program.js';
import { debianPackages, mavenPackages, npmPackages, pythonPackages } from '../support/install.js';

interface Tools {
  setup?: string;
  env?: NodeJS.ProcessEnv;
}

async function node(): Promise<Tools> {
  const modules = await npmPackages('orm-applications', {
    '@prisma/adapter-pg': '7.10.0',
    '@prisma/client': '7.10.0',
    'drizzle-orm': '0.45.1',
    knex: '3.3.0',
    pg: '8.16.3',
    prisma: '7.10.0',
    sequelize: '6.37.7',
    typeorm: '1.1.0',
    umzug: '3.8.2',
    vitest: '3.2.4',
  });
  return {
    setup: 'ln -s "$MODULES" node_modules',
    env: { MODULES: modules, JEST: resolve('node_modules/jest/bin/jest.js') },
  };
}

async function python(): Promise<Tools> {
  const pins = ['Django==5.2.7', 'psycopg[binary]==3.2.10', 'SQLAlchemy==2.0.44', 'alembic==1.17.0', 'pytest==8.4.2'];
  return { env: { PATH: (await pythonPackages('orm-applications', pins)) + delimiter + process.env.PATH } };
}

const APPLICATIONS: Record<string, () => Promise<Tools>> = {
  knex: node,
  sequelize: node,
  typeorm: node,
  drizzle: node,
  prisma: node,
  django: python,
  sqlalchemy: python,
  'active-record': () => debianPackages('active-record', ['ruby', 'ruby-activerecord', 'ruby-pg']).then(() => ({})),
  jdbc: async () => ({ env: { JDBC: await mavenPackages('jdbc-driver', ['org.postgresql:postgresql:42.7.7']) } }),
  pgx: async () => ({}),
};

const read = (name: string) => parse(readFileSync(new URL(`${name}.yml`, import.meta.url), 'utf8'));

// Each drops a filter that its tests' rows don't show, adds a loop and a blocking migration, and refactors a query.
test.each(Object.entries(APPLICATIONS))(
  'an application on %s gets its findings, and no others',
  async (name, install) => {
    const { files, advice, unplaced = [], ...commands } = read(name);
    const { setup, env } = await install();
    const { root, expected } = markedChange(files);
    const status = git(root, 'status', '--porcelain', '--ignored');
    const all = { ...commands, setup: [setup, commands.setup].filter(Boolean).join(' && ') };
    const flags = Object.entries(all).map(([flag, command]) => `--${flag}=${command}`);

    const { stdout, stderr } = await runProgram(['review', '--base=main', '--format=json', ...flags], {
      cwd: root,
      env,
    });

    expect(stdout || stderr).toMatch(/^\{/);
    const report = JSON.parse(stdout);
    expect(report.skipped.filter(({ file }) => file === '.')).toEqual([]);
    expect(reported(report)).toEqual([...expected, ...unplaced.map((code) => `${code} (recorded):1`)].sort());
    const withCode = (code) => report.findings.find(({ problems }) => problems.some((one) => one.code === code));
    expect(withCode('rows_differ').rows.witness.sql).toContain('INSERT');
    expect(withCode('n_plus_one').calls.after).toBe(3);
    expect(JSON.stringify(withCode('blocking_migration').problems)).toContain(advice ?? 'blocked');
    expect(JSON.stringify(maskReport(report))).not.toMatch(/Zelda|[^\d.]2077\b/);
    expect(git(root, 'status', '--porcelain', '--ignored')).toBe(status);
  },
);

test("the README's example of an ORM gets the findings that it shows", async () => {
  const [base, head] = ['base', 'head'].map((side) => {
    const folder = `examples/orm/${side}`;
    const paths = git('.', 'ls-files', folder).trim().split('\n');
    return Object.fromEntries(paths.map((path) => [path.slice(folder.length + 1), readFileSync(path, 'utf8')]));
  });
  const { setup, env } = await node();
  const flags = [
    '--title=refactor: simpler',
    `--setup=${setup}`,
    '--migrate=npx knex migrate:latest',
    '--run=npm test',
  ];
  const { stdout } = await runProgram(['review', '--base=main', ...flags], { cwd: gitChange(base!, head), env });
  const shown = /```\n(error rows_differ[^`]*`posts`[^`]*)```/.exec(readFileSync('README.md', 'utf8'))![1]!;
  for (const line of shown.split('\n')) expect(stdout).toContain(line);
});

const DATA_STEP = `from django.db import migrations, models

def fill(apps, editor):
    for customer in apps.get_model("shop", "Customer").objects.all(): «not_compared» «blocking_migration»
        customer.email = customer.name
        customer.save()

class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]
    operations = [
        migrations.AddField("customer", "email", models.TextField(null=True)),
        migrations.RunPython(fill),
        migrations.AlterField("customer", "email", models.TextField()), «blocking_migration» «migration_fails»
    ]`;

test.each([
  [
    'rows that fail a constraint, and a rewrite',
    'knex',
    'migrations/002.js',
    `exports.up = async (knex) => {
  await knex.schema.alterTable('customers', (table) => table.unique('name')); «blocking_migration» «migration_fails»
  await knex.schema.alterTable('orders', (table) => table.bigint('total').notNullable().alter({ alterNullable: false })); «blocking_migration»
};
exports.down = async () => {};`,
  ],
  [
    'a concurrent build outside a transaction',
    'knex',
    'migrations/002.js',
    `exports.config = { transaction: false };
exports.up = (knex) => knex.raw('CREATE INDEX CONCURRENTLY ON orders (total)');
exports.down = async () => {};`,
  ],
  [
    'the same inside one',
    'knex',
    'migrations/002.js',
    `exports.up = (knex) => knex.raw('CREATE INDEX CONCURRENTLY ON orders (total)'); «migration_fails»
exports.down = async () => {};`,
  ],
  ['a column that code fills before it must be filled', 'django', 'shop/migrations/0002_email.py', DATA_STEP],
])('a migration with %s is judged as %s ran it', async (what, name, file, text) => {
  const { files, migrate } = read(name);
  const { setup = '', env } = await APPLICATIONS[name]!();
  const base = Object.entries<string>(files).flatMap(([path, lines]) =>
    path.startsWith('+') ? [] : [[path, lines.replace(/^\+.*\n| «\w+»/gm, '').replace(/^-/gm, '')]],
  );
  const { root, expected } = markedChange({ ...Object.fromEntries(base), [`+${file}`]: text });
  const flags = ['--base=main', '--format=json', `--setup=${setup}`, `--migrate=${migrate}`];
  const report = JSON.parse((await runProgram(['review', ...flags], { cwd: root, env })).stdout);
  const fails = what === 'the same inside one';
  expect([...new Set(reported(report))]).toEqual([...(fails ? ['command_failed .:1'] : []), ...expected]);
  const severities = report.findings.flatMap(({ problems }) =>
    problems.filter(({ code }) => code === 'migration_fails'),
  );
  if (name === 'django') expect(severities).toMatchObject([{ severity: 'note' }]);
  if (expected.length === 0) expect(report.conclusion).toBe('success');
});
