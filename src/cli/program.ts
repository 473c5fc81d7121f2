import { readFileSync } from 'node:fs';
import { Command as Commander, CommanderError, InvalidArgumentError, Option } from 'commander';
import { ENGINE_NAMES } from '../schemas/engine-names.js';
import type { Command, Flags } from './options/command.js';
import { refuseStrayPasswords, withoutArguments } from './options/passwords.js';

const COMMANDS = [
  'review',
  'check',
  'verify',
  'optimize',
  'replay',
  'canary',
  'ask',
  'serve',
  'init',
  'doctor',
  'stats',
  'app',
  'worker',
  'action',
];

function parseNumber(text: string): number {
  const value = text.trim() === '' ? NaN : Number(text);
  if (!Number.isFinite(value) || value < 0) throw new InvalidArgumentError('Give a number that is zero or more.');
  return value;
}

function sharedOptions(): Option[] {
  return [
    new Option('--schema <path>', 'a SQL file or a folder of migrations (default: detected)'),
    new Option(
      '--data <path>',
      'a SQL script, a plain pg_dump, or a folder of CSV or Parquet files (default: generated)',
    ),
    new Option('--stats <file>', 'table sizes and statistics, from `querydoc stats`'),
    new Option('--engine <name>', 'default: pglite, or postgres when a clone URL is set').choices(ENGINE_NAMES),
    new Option('--clone-url <url>', 'a disposable PostgreSQL server to make clones on').env('QUERYDOC_CLONE_URL'),
    new Option('--source-url <url>', 'an existing database, only ever read').env('QUERYDOC_SOURCE_URL'),
    new Option('--allow-production-clone', 'use a clone server although it looks like production'),
    new Option('--budget <seconds>', 'time for search, timing and rewrites (default: 60)').argParser(parseNumber),
    new Option('--timeout <seconds>', 'time for one statement (default: 30)').argParser(parseNumber),
    new Option('--transaction <scope>', 'how a migration runs (default: as its tool runs it)').choices([
      'file',
      'statement',
    ]),
    new Option('--format <format>', 'what standard output holds')
      .choices(['text', 'markdown', 'json', 'sarif'])
      .default('text'),
    new Option('--mode <mode>', 'when a SELECT gets a suggestion (default: verified)').choices([
      'evidence-only',
      'strict',
      'verified',
    ]),
    new Option('--seed <n>', 'the same seed gives the same generated data').argParser(parseNumber),
    new Option('--config <file>', 'a config file in place of .querydoc.yml'),
  ];
}

function register(program: Commander, command: Command, onExit: (code: number) => void): void {
  const entry = program.command(command.usage).description(command.summary);
  const own = (command.flags ?? []).map(({ flag, description, number }) => {
    const option = new Option(flag, description);
    return number ? option.argParser(parseNumber) : option;
  });
  const shared = command.sharedFlags
    ? sharedOptions().filter(({ long }) => !own.some((option) => option.long === long))
    : [];
  for (const option of [...own, ...shared]) entry.addOption(option);
  entry.action(async () => {
    refuseStrayPasswords(entry.args, entry.opts());
    onExit(await command.run(entry.args, { ...entry.opts(), format: entry.opts().format ?? 'text' } as Flags));
  });
}

/** Runs one command line and gives its exit code. */
export async function runProgram(argv: string[]): Promise<number> {
  const manifest = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as Record<
    string,
    string
  >;
  const program = new Commander('querydoc')
    .description(manifest.description ?? '')
    .version(manifest.version ?? '')
    .showHelpAfterError('Run it with --help to see its flags.')
    .configureOutput({ outputError: (message, write) => write(withoutArguments(message, argv)) })
    .exitOverride();
  let exitCode = 0;
  const needed = COMMANDS.includes(argv[0] ?? '') ? argv.slice(0, 1) : COMMANDS;
  const files = await Promise.all(
    needed.map((name) => import(`./commands/${name}.js`) as Promise<{ command: Command }>),
  );
  for (const { command } of files) register(program, command, (code) => (exitCode = code));
  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? 0 : 2;
  }
  return exitCode;
}
