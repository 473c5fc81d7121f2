import { isTestFile } from '../../extract/files/sql-paths.js';

/** The second kind of folder may hold the application's own code too, so there a file's name must have a version. */
const MIGRATION =
  /(^|\/)((migrat(e|ions?)|alembic)\/.*|(drizzle|versions|changelogs?)\/(.*\/)?[^/]*(\d{3}|[\da-f]{12})[^/]*)\.\w+$/i;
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
