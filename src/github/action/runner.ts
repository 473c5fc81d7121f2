import { appendFile } from 'node:fs/promises';
import type { Annotation } from '../publish/check-result.js';

/** A step summary over 1 MiB is dropped without a word. */
export const MAX_STEP_SUMMARY_BYTES = 1_000_000;
const ANNOTATIONS_PER_LEVEL = 10;
const COMMANDS = { failure: 'error', warning: 'warning', notice: 'notice' } as const;

/** One line, whatever the text holds, so that it can't start a workflow command of its own. */
export function workflowCommand(
  name: 'error' | 'warning' | 'notice',
  message: string,
  properties: Record<string, string | number> = {},
): string {
  const escape = (text: string | number, reserved: RegExp): string =>
    String(text).replace(reserved, encodeURIComponent);
  const list = Object.entries(properties).map(([key, value]) => `${key}=${escape(value, /[%\r\n:,]/g)}`);
  return `::${[name, list.join(',')].join(' ').trim()}::${escape(message, /[%\r\n]/g)}`;
}

/** GitHub shows ten of each level for a step. */
export function annotationCommands(annotations: Annotation[]): string[] {
  return Object.entries(COMMANDS).flatMap(([level, name]) =>
    annotations
      .filter(({ annotation_level }) => annotation_level === level)
      .slice(0, ANNOTATIONS_PER_LEVEL)
      .map(({ path, start_line, end_line, title, message }) =>
        workflowCommand(name, message, { file: path, line: start_line, endLine: end_line, title }),
      ),
  );
}

export async function writeStepSummary(env: NodeJS.ProcessEnv, markdown: string): Promise<void> {
  if (env.GITHUB_STEP_SUMMARY) await appendFile(env.GITHUB_STEP_SUMMARY, `${markdown}\n`);
}

/** Each value is one line. */
export async function writeOutputs(env: NodeJS.ProcessEnv, outputs: Record<string, string | number>): Promise<void> {
  const lines = Object.entries(outputs).map(([name, value]) => `${name}=${value}\n`);
  if (env.GITHUB_OUTPUT) await appendFile(env.GITHUB_OUTPUT, lines.join(''));
}

/** A command's output goes where its CI would put it, in the job's log. The runner must read no command in it. */
export function outputLines(title: string, output: string): string[] {
  return [`${title} Its output ends:`, ...output.split(/[\r\n]+/).map((line) => `| ${line.replaceAll('##[', '## [')}`)];
}
