import { afterEach, expect, jest, test } from '@jest/globals';
import { withoutPasswords } from '../../src/cli/options/passwords.js';
import { runProgram } from '../../src/cli/program.js';

afterEach(() => jest.restoreAllMocks());

const URL = 'postgres://me:hunter2@127.0.0.1:1/db';

test.each([
  [['review', `--sourceurl=${URL}`], "unknown option '--sourceurl=…'"],
  [['serve', '--password=hunter2'], '--password='],
  [['stats', '-phunter2'], "'-p…'"],
  [['doctor', `--source-url ${URL}`], 'unknown option'],
  [[`--source-url=${URL}`, 'ask'], 'unknown option'],
  [[URL], 'unknown command'],
  [['me:hunter2@127.0.0.1/db'], 'unknown command'],
  [['review', URL], 'too many arguments'],
  [['review', '--engine', 'postgres://me:a hunter2@127.0.0.1:1/db'], '--engine'],
  [['review', '--budget=host=127.0.0.1 password=hunter2'], '--budget'],
  [['check', 'postgres://me:a/ hunter2@127.0.0.1:1/db'], 'where none is expected'],
  [['ask', URL], 'where none is expected'],
  [['doctor', '--schema', "host=127.0.0.1 password='a hunter2'"], 'where none is expected'],
  [['review', '--data', 'jdbc:postgresql://127.0.0.1:1/db?password=hunter2'], 'where none is expected'],
])('%j is refused without its password', async (argv, cause) => {
  let said = '';
  jest.spyOn(process.stderr, 'write').mockImplementation((text) => Boolean((said += text)));
  await runProgram(argv).catch((error) => (said += error.message));
  expect(said).toContain(cause);
  expect(said).not.toContain('hunter2');
});

test('a message loses its passwords and keeps its places', () => {
  expect(withoutPasswords(`No /a/postgres:/me:hunter2@host or ${URL}`)).not.toContain('hunter2');
  expect(withoutPasswords('db/users.csv:3: ann@example.com')).toBe('db/users.csv:3: ann@example.com');
});
