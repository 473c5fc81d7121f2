import { expect, test } from '@jest/globals';
import { detectStacks } from '../../src/discovery/stack/detect-stacks.js';
import { memoryTree } from '../../src/extract/memory-source.js';

const manifest = (names: string, more = {}) =>
  JSON.stringify({ dependencies: Object.fromEntries(names.split(' ').map((name) => [name, '1'])), ...more });
const empty = (paths: string) => Object.fromEntries(paths.split(' ').map((path) => [path, '']));

test.each<[string, Record<string, string>, object]>([
  [
    'Prisma in a pnpm workspace',
    {
      ...empty('pnpm-lock.yaml packages/db/prisma/migrations/1/migration.sql'),
      'package.json': manifest('turbo', { scripts: { test: 'turbo test' } }),
      'apps/web/package.json': manifest('@prisma/client pg'),
      'packages/db/package.json': manifest('prisma', { scripts: { migrate: 'prisma migrate dev' } }),
      'packages/db/prisma/schema.prisma': 'provider = "postgresql"',
    },
    {
      setup: 'pnpm install --frozen-lockfile && cd packages/db && pnpm exec prisma generate',
      migrate: 'cd packages/db && pnpm exec prisma migrate deploy',
      run: 'pnpm test',
    },
  ],
  [
    "Knex, with npm's placeholder for a test script",
    {
      ...empty('package-lock.json db/knexfile.js'),
      'package.json': manifest('knex pg jest', { scripts: { test: 'echo "Error: no test specified"' } }),
    },
    { setup: 'npm ci', migrate: 'npx knex migrate:latest --knexfile db/knexfile.js', run: 'npx jest' },
  ],
  [
    'the script that applies every migration',
    {
      ...empty('yarn.lock .yarnrc.yml'),
      'package.json': manifest('kysely pg', { scripts: { 'migration:up': 'a', 'migration:latest': 'b' } }),
    },
    { setup: 'yarn install --immutable', migrate: 'yarn run migration:latest' },
  ],
  [
    'Django in a folder with a space',
    { 'my api/requirements.txt': 'Django==5\npsycopg', 'my api/manage.py': '', 'my api/shop/tests.py': '' },
    {
      setup: "cd 'my api' && python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
      migrate: "cd 'my api' && .venv/bin/python manage.py migrate --noinput",
      run: "cd 'my api' && .venv/bin/python manage.py test --noinput",
    },
  ],
  [
    'Alembic with uv',
    { ...empty('uv.lock alembic.ini tests/test_a.py'), 'pyproject.toml': '["sqlalchemy", "asyncpg", "pytest"]' },
    { setup: 'uv sync --frozen', migrate: 'uv run alembic upgrade head', run: 'uv run python -m pytest' },
  ],
  [
    'Rails',
    { ...empty('config/application.rb db/migrate/1_a.rb spec/a_spec.rb'), Gemfile: 'gem "rails"\ngem "pg"' },
    {
      setup: 'bundle install',
      migrate: 'RAILS_ENV=test bundle exec rails db:migrate',
      run: 'RAILS_ENV=test bundle exec rspec',
    },
  ],
  [
    'Ecto',
    { 'mix.exs': '{:ecto_sql, "3"}, {:postgrex, "0"}' },
    { setup: 'mix deps.get && MIX_ENV=test mix compile', migrate: 'MIX_ENV=test mix ecto.migrate', run: 'mix test' },
  ],
  [
    'GORM',
    { 'go.mod': 'gorm.io/gorm v1\ngorm.io/driver/postgres v1' },
    { setup: 'go mod download', run: 'go test -count=1 ./...' },
  ],
  [
    'Spring, from the top of its modules',
    { mvnw: '', 'pom.xml': '', 'core/pom.xml': 'spring-boot-starter-data-jpa postgresql' },
    { setup: './mvnw --batch-mode test-compile', run: expect.stringMatching(/^SPRING_DATASOURCE_URL=.* test$/) },
  ],
  [
    'dbt',
    { ...empty('dbt_project.yml packages.yml'), 'profiles.yml': 'shop:\n  outputs:\n    dev:\n      type: duckdb' },
    {
      setup: 'python3 -m venv .venv && .venv/bin/pip install dbt-duckdb && .venv/bin/dbt deps',
      compile: '.venv/bin/dbt compile --profiles-dir .',
    },
  ],
  ['an ORM on MySQL', { 'package.json': manifest('knex mysql2 jest'), 'knexfile.js': '' }, {}],
])('%s', async (_title, files, commands) => {
  expect((await detectStacks(memoryTree(files))).map((stack) => stack.commands)).toEqual([commands]);
});

test.each<[string, Record<string, string>]>([
  ['a driver with no ORM', { 'package.json': manifest('pg jest') }],
  ['a manifest that is no JSON', { 'package.json': '{ "knex": ' }],
  ['an example', { 'examples/a/package.json': manifest('knex pg jest') }],
  ['a folder that a workflow would read as an expression', { '${{ github.token }}/package.json': manifest('knex pg') }],
])('%s is no stack', async (_title, files) => {
  expect(await detectStacks(memoryTree(files))).toEqual([]);
});

test('it says when the settings would not find the clone', async () => {
  const notesWith = async (knexfile: string) =>
    (await detectStacks(memoryTree({ 'package.json': manifest('knex pg jest'), 'knexfile.js': knexfile })))[0]?.notes;
  expect(await notesWith("connection: 'postgres://localhost/shop'")).toEqual([expect.stringContaining('DATABASE_URL')]);
  expect(await notesWith('connection: process.env.DATABASE_URL')).toEqual([]);
});
