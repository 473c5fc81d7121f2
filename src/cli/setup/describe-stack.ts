import { shellWord, type Stack } from '../../discovery/stack/stack.js';

export function stackHeading({ folder, orm, package_manager, test_runner }: Stack): string {
  const tools = [package_manager, test_runner].filter(Boolean).join(', ');
  return `${orm} ${folder === '.' ? 'at the top of the repository' : `in ${folder}`} (${tools})`;
}

/** A review with the stack's commands, to paste into a shell at the top of the repository. */
export function reviewCommandLines({ commands }: Stack): string[] {
  const flags = Object.entries(commands).map(([name, command]) => `  --${name} ${shellWord(command)}`);
  return flags.length > 0
    ? ['querydoc review', ...flags].map((line, at) => (at < flags.length ? `${line} \\` : line))
    : [];
}
