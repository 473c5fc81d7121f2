import { folderOf } from '../scripts/repository.js';
import { firstNamed, shellWord, type FoundStack, type Project, type StackFinder, type WorkflowStep } from './stack.js';

type Found = Pick<FoundStack, 'package_manager' | 'test_runner' | 'steps' | 'findsClone'> &
  Partial<Record<'setup' | 'migrate' | 'run', string | false>>;

/** A finder for a language whose ORM is named in its manifests, and whose commands follow from that. */
function finder(
  manifest: RegExp,
  lists: RegExp,
  orms: Record<string, RegExp>,
  describe: (project: Project, orm: string, dependencies: string) => Found,
): StackFinder {
  return {
    manifest,
    async find(project) {
      const dependencies = (await project.readAll(lists)).replace(/^\s*(#|\/\/).*|.*\/\/ indirect$/gm, '');
      const orm = firstNamed(dependencies, orms);
      if (!orm) return null;
      const { setup, migrate, run, ...found } = describe(project, orm, dependencies);
      const commands = project.commands({ setup, migrate, run });
      return { ...found, folder: project.folder, orm, commands, notes: [], dependencies };
    },
  };
}

export const ruby = finder(
  /^Gemfile$/,
  /^Gemfile(\.lock)?$/,
  { Sequel: /gem ["']sequel["']/, ActiveRecord: /\b(rails|activerecord)\b/ },
  (project, orm) => {
    const hasSpecs = project.files(/^spec\/.*_spec\.rb$/).length > 0;
    const testRunner = hasSpecs ? 'RSpec' : project.files(/^test\/.*\.rb$/).length > 0 ? 'Minitest' : null;
    const isRails = project.has('config/application.rb');
    const [execute, tasks] = isRails ? ['RAILS_ENV=test bundle exec', 'rails'] : ['bundle exec', 'rake'];
    const [migration] = project.files(/(^|\/)migrat(e|ions)\/\d[^/]*\.rb$/);
    const task =
      orm === 'Sequel' && !isRails
        ? `sequel -m ${shellWord(folderOf(migration ?? '.'))} "$DATABASE_URL"`
        : `${tasks} db:migrate`;
    const isPinned = project.has('.ruby-version') || project.has('.tool-versions');
    const version: WorkflowStep['with'] = isPinned
      ? { 'working-directory': project.folder }
      : { 'ruby-version': '3.4' };
    return {
      package_manager: 'bundler',
      test_runner: testRunner,
      setup: 'bundle install',
      migrate: migration !== undefined && `${execute} ${task}`,
      run: testRunner !== null && `${execute} ${hasSpecs ? 'rspec' : `${tasks} test`}`,
      steps: [{ uses: 'ruby/setup-ruby@v1', with: version }],
      findsClone: orm === 'ActiveRecord',
    };
  },
);

export const elixir = finder(/^mix\.exs$/, /^(apps\/\w+\/)?mix\.exs$/, { Ecto: /:ecto_sql\b/ }, (project) => {
  const file = project.above('.tool-versions');
  const versions: WorkflowStep['with'] = file
    ? { 'version-file': file, 'version-type': 'strict' }
    : { 'otp-version': '27', 'elixir-version': '1.18' };
  return {
    package_manager: 'mix',
    test_runner: 'ExUnit',
    setup: 'mix deps.get && MIX_ENV=test mix compile',
    migrate: 'MIX_ENV=test mix ecto.migrate',
    run: 'mix test',
    steps: [{ uses: 'erlef/setup-beam@v1', with: versions }],
  };
});

export const go = finder(
  /^go\.mod$/,
  /^go\.mod$/,
  {
    GORM: /gorm\.io\/gorm/,
    ent: /entgo\.io\/ent/,
    Bun: /uptrace\/bun\b/,
    XORM: /xorm\.io\/xorm/,
    squirrel: /\/squirrel\b/,
  },
  (project) => ({
    package_manager: 'go',
    test_runner: 'go test',
    setup: 'go mod download',
    // A cached result would send nothing.
    run: 'go test -count=1 ./...',
    steps: [{ uses: 'actions/setup-go@v7', with: { 'go-version-file': project.path('go.mod') } }],
  }),
);

const SPRING_CLONE =
  'SPRING_DATASOURCE_URL="jdbc:postgresql://$PGHOST:$PGPORT/$PGDATABASE" SPRING_DATASOURCE_USERNAME="$PGUSER" SPRING_DATASOURCE_PASSWORD="$PGPASSWORD" ';

export const jvm = finder(
  /^(pom\.xml|(build|settings)\.gradle(\.kts)?)$/,
  /(^|\/)(pom\.xml|build\.gradle(\.kts)?|libs\.versions\.toml)$/,
  { JPA: /data[.-]jpa|hibernate[.-](core|orm)/, jOOQ: /\bjooq\b/, MyBatis: /\bmybatis\b/, Exposed: /\bexposed-core\b/ },
  (project, _orm, dependencies) => {
    const isMaven = project.has('pom.xml');
    const [wrapper, installed] = isMaven ? ['mvnw', 'mvn'] : ['gradlew', 'gradle'];
    const program = `${project.has(wrapper) ? `./${wrapper}` : installed} ${isMaven ? '--batch-mode' : '--no-daemon'}`;
    const isSpring = /spring[.-](framework\.)?boot|springframework\.boot/.test(dependencies);
    const version =
      /(?:<java\.version>|<maven\.compiler\.\w+>|JavaLanguageVersion\.of\(|jvmToolchain\(|VERSION_)(\d\d)\b/.exec(
        dependencies,
      );
    return {
      package_manager: isMaven ? 'maven' : 'gradle',
      test_runner: 'JUnit',
      setup: `${program} ${isMaven ? 'test-compile' : 'testClasses'}`,
      run: `${isSpring ? SPRING_CLONE : ''}${program} test${isMaven ? '' : ' --no-build-cache'}`,
      steps: [
        { uses: 'actions/setup-java@v6', with: { distribution: 'temurin', 'java-version': version?.[1] ?? '21' } },
      ],
      findsClone: isSpring,
    };
  },
);

const LARAVEL_CLONE = 'DB_CONNECTION=pgsql DB_URL="$DATABASE_URL" php artisan';

export const php = finder(
  /^composer\.json$/,
  /^(composer\.json|\.env(\.\w+)?|(docker-)?compose\.ya?ml|phpunit\.xml(\.dist)?)$/,
  { Eloquent: /"laravel\/framework"/, Doctrine: /"doctrine\/orm"/ },
  (project, orm, dependencies) => {
    const testRunner = firstNamed(dependencies, { Pest: /pestphp\/pest"/, PHPUnit: /phpunit/ });
    const isLaravel = orm === 'Eloquent';
    const doctrine = project.has('bin/console') && 'php bin/console doctrine:migrations:migrate --no-interaction';
    return {
      package_manager: 'composer',
      test_runner: testRunner,
      setup: 'composer install --no-interaction',
      migrate: isLaravel ? `${LARAVEL_CLONE} migrate --force` : doctrine,
      run: testRunner !== null && (isLaravel ? `${LARAVEL_CLONE} test` : `vendor/bin/${testRunner.toLowerCase()}`),
      steps: [{ uses: 'shivammathur/setup-php@v2', with: { 'php-version': '8.4', extensions: 'pdo_pgsql' } }],
      findsClone: isLaravel,
    };
  },
);

export const rust = finder(
  /^Cargo\.toml$/,
  /(^|\/)Cargo\.toml$/,
  { Diesel: /^diesel\b/m, SeaORM: /^sea-orm\b/m },
  (project, orm) => ({
    package_manager: 'cargo',
    test_runner: 'cargo test',
    setup: 'cargo test --workspace --no-run',
    // Diesel's migrations are SQL, which needs no command.
    migrate:
      orm === 'SeaORM' && project.has('migration/Cargo.toml') && 'cargo run --manifest-path migration/Cargo.toml -- up',
    run: 'cargo test --workspace',
    steps: [],
  }),
);

export const dotnet = finder(
  /\.(slnx?|csproj)$/,
  /\.csproj$|^Directory\.Packages\.props$/,
  { 'Entity Framework': /EntityFrameworkCore/ },
  (project, _orm, dependencies) => {
    const [snapshot] = project.files(/ModelSnapshot\.cs$/);
    const owner = project.files(/\.csproj$/).findLast((file) => snapshot?.startsWith(file.replace(/[^/]+$/, '')));
    const connection = '"Host=$PGHOST;Port=$PGPORT;Database=$PGDATABASE;Username=$PGUSER;Password=$PGPASSWORD"';
    const testRunner = firstNamed(dependencies, { xUnit: /"xunit/i, NUnit: /"nunit/i, MSTest: /"mstest/i });
    const major = /<TargetFramework>net(\d+)\./.exec(dependencies)?.[1] ?? '10';
    return {
      package_manager: 'dotnet',
      test_runner: testRunner,
      setup: 'dotnet build',
      migrate:
        owner !== undefined && `dotnet ef database update --project ${shellWord(owner)} --connection ${connection}`,
      run: testRunner !== null && 'dotnet test --no-build',
      steps: [
        { uses: 'actions/setup-dotnet@v6', with: { 'dotnet-version': `${major}.0.x` } },
        ...(owner ? [{ run: `dotnet tool install --global dotnet-ef --version '${major}.*'` }] : []),
      ],
    };
  },
);
