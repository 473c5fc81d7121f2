import type { Finding } from '../../schemas/finding.js';
import type { PullFile } from '../source/pull-files.js';

export interface Anchor {
  place: { path: string; side: 'LEFT' | 'RIGHT'; line: number; start_side?: 'RIGHT'; start_line?: number };
  /** Whether `place` is exactly the statement's lines and GitHub could apply a suggestion to them. */
  suggest: boolean;
}

interface DiffLine {
  hunk: number;
  sign: '+' | '-' | ' ';
  /** At the base for a deleted line, else at the head. */
  line: number;
}

/** Where a comment on this statement can go, or null when the diff doesn't show it. */
export function anchorFor(
  finding: Pick<Finding, 'file' | 'line' | 'end_line' | 'change'>,
  files: PullFile[],
): Anchor | null {
  const removed = finding.change === 'removed';
  const file = files.find(
    (one) => one.filename === finding.file || (removed && one.previous_filename === finding.file),
  );
  if (!file?.patch) return null;

  const diff = diffLines(file.patch);
  const shown = diff.filter(
    ({ sign, line }) => (sign === '-') === removed && line >= finding.line && line <= finding.end_line,
  );
  const [first, last] = [shown[0], shown.at(-1)];
  if (!first || !last) return null;
  const path = file.filename;
  if (removed) return { place: { path, side: 'LEFT', line: last.line }, suggest: false };

  if (first.hunk !== last.hunk || shown.length !== finding.end_line - finding.line + 1) {
    const { line } = shown.findLast(({ sign }) => sign === '+') ?? last;
    return { place: { path, side: 'RIGHT', line }, suggest: false };
  }
  // GitHub refuses a range that starts on its last line, and can't apply one that covers a deleted line.
  const range = first === last ? {} : ({ start_side: 'RIGHT', start_line: first.line } as const);
  const suggest = diff.indexOf(last) - diff.indexOf(first) + 1 === shown.length;
  return { place: { path, side: 'RIGHT', line: last.line, ...range }, suggest };
}

function diffLines(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [hunk, before, after] = [0, 0, 0];
  for (const text of patch.split('\n')) {
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(text);
    const sign = text[0];
    if (header) [hunk, before, after] = [hunk + 1, Number(header[1]), Number(header[2])];
    if (hunk === 0 || (sign !== '+' && sign !== '-' && sign !== ' ')) continue;
    lines.push({ hunk, sign, line: sign === '-' ? before : after });
    if (sign !== '+') before++;
    if (sign !== '-') after++;
  }
  return lines;
}
