import { isTestFile } from '../../extract/files/sql-paths.js';

const MIGRATION = /(^|\/)(migrat(e|ions?)|alembic|drizzle|versions|changelogs?)\/.*\.\w+$/i;
const LAUNCHER = /(^|\/)(manage\.py|runtests\.py|Rakefile|bin\/(rails|rake|rspec))$/;
const FIXTURE = /(^|[/._-])(factor(y|ies)|fixtures?|seed(s|ers)?|fabricators?)([/._-]|$)/i;
const FIXTURE_ANYWHERE = /(^|\/)(factories\.\w+|seeds?\.\w+|(seeds|seeders)\/.*)$/;

export type FileRole = 'application' | 'migration' | 'test' | 'fixture' | 'launcher';

/** What a file's code is there for, by its path. */
export function roleOf(file: string): FileRole {
  if (FIXTURE_ANYWHERE.test(file)) return 'fixture';
  if (isTestFile(file)) return FIXTURE.test(file) ? 'fixture' : 'test';
  if (LAUNCHER.test(file)) return 'launcher';
  return MIGRATION.test(file) ? 'migration' : 'application';
}
