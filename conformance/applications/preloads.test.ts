import { debianPackages, pythonPackages } from '../support/install.js';
import { tryRun } from '../support/run.js';

test("the Python and Ruby preloads pass their languages' linters", async () => {
  const ruff = `${await pythonPackages('ruff', ['ruff==0.14.0'])}/ruff`;
  await debianPackages('rubocop', ['rubocop']);
  expect(await tryRun([ruff, 'check', '--no-cache', 'assets/preloads/python'])).toMatchObject({ code: 0 });
  expect(await tryRun(['rubocop', '--lint', '--cache=false', 'assets/preloads/ruby'])).toMatchObject({ code: 0 });
});
