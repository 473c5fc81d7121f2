import { UserError } from '../../schemas/user-error.js';

/** The forms that a password takes in a URL, with or without its scheme, and in a list of settings. */
const IN_URL = /((?:\w+:\/+[^\s:/@]*|(?<![\w/.-])[\w.-]+):)(?!\/\/)\S+@(?=[\w[/])/g;
const IN_SETTINGS = /((?:password|pwd)\s*=\s*)(?:'[^']*'|[^\s&;']+)/gi;
/** Where a whole argument is a connection string, even a password with a space in it is told apart. */
const CONNECTION =
  /^\s*[\w+:]+:\/\/[^/@]*:[^]+@|^\s*[\w+:]+:\/\/.*[?&]password=|^(?=.*\b(host|server|dbname)=).*\b(password|pwd)\s*=/i;
/** These options take a connection string, or free text that no message repeats. */
const MAY_HOLD_PASSWORD = /Url$|^title$/;

export function withoutPasswords(text: string): string {
  return text.replace(IN_URL, '$1***@').replace(IN_SETTINGS, '$1***');
}

/** What the parser of the command line says, without any value that may be a password. */
export function withoutArguments(message: string, argv: string[]): string {
  for (const argument of argv) {
    const [, option, value = argument] = /^(--[\w-]+[=: ]|-\w(?=.))([^]+)$/.exec(argument) ?? [];
    if (option) message = message.replaceAll(argument, `${option}…`);
    if (CONNECTION.test(value)) message = message.replaceAll(value, '…');
  }
  return withoutPasswords(message);
}

/** Taken for a path, a ref or a question, a connection string would reach messages, reports and the model. */
export function refuseStrayPasswords(operands: string[], options: Record<string, unknown>): void {
  const values = Object.entries(options).flatMap(([name, value]) => (MAY_HOLD_PASSWORD.test(name) ? [] : [value]));
  if ([...operands, ...values].some((value) => typeof value === 'string' && CONNECTION.test(value)))
    throw new UserError(
      'A connection string with a password was given where none is expected.',
      'Name a database with --source-url, or a clone server with --clone-url.',
    );
}
