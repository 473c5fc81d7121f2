import { UserError } from '../../../schemas/user-error.js';
import { endOfLine } from '../../../sql/lex.js';
import { scanStatements } from '../../../sql/split.js';
import type { DataFile } from '../../data-source.js';
import { countLines, MAX_RECORD_LENGTH, readLines } from '../loading/text-stream.js';

export type ScriptPart =
  /** The start of the script, for its header comment. */
  | { kind: 'head'; text: string }
  | { kind: 'statement'; sql: string; line: number }
  | { kind: 'copy'; sql: string; line: number }
  /** Whole lines that belong to the last `copy`. */
  | { kind: 'rows'; text: string; line: number };

const READS_OTHER_FILE = /^[ \t]*\\(copy|i|ir|include|include_relative)\s/im;

/** Cuts a script into parts as its text arrives, holding only what is unfinished. */
class ScriptCutter {
  text = '';
  line = 1;
  private inCopy = false;

  constructor(private readonly path: string) {}

  *cut(atEnd: boolean): Generator<ScriptPart> {
    for (let more = true; more;) more = yield* this.inCopy ? this.rows() : this.statements(atEnd);
  }

  private drop(length: number): void {
    this.line += countLines(this.text, 0, length);
    this.text = this.text.slice(length);
  }

  private *rows(): Generator<ScriptPart, boolean> {
    const stop = this.text.startsWith('\\.\n') ? 0 : this.text.indexOf('\n\\.\n') + 1 || this.text.length;
    if (stop > 0) yield { kind: 'rows', text: this.text.slice(0, stop), line: this.line };
    this.inCopy = stop === this.text.length;
    this.drop(stop + 3);
    return !this.inCopy;
  }

  private *statements(atEnd: boolean): Generator<ScriptPart, boolean> {
    const { text } = this;
    let done = 0;
    let held: { part: ScriptPart; start: number } | undefined;
    let [line, counted] = [this.line, 0];
    for (const { sql, start, end, copyData } of scanStatements(text)) {
      if (held) yield held.part;
      this.refuseOtherFiles(done, start);
      line += countLines(text, counted, start);
      [counted, done] = [start, end];
      const semicolon = copyData === undefined ? -1 : text.indexOf(';', end);
      if (semicolon >= 0) {
        yield { kind: 'copy', sql, line };
        this.drop(endOfLine(text, semicolon) + 1);
        return (this.inCopy = true);
      }
      held = { part: { kind: 'statement', sql, line }, start };
    }
    // The last statement may go on in text that has not arrived.
    if (atEnd) this.refuseOtherFiles(done, text.length);
    if (atEnd && held) yield held.part;
    this.drop(held?.start ?? 0);
    return false;
  }

  private refuseOtherFiles(from: number, to: number): void {
    const found = to - from > 3 && READS_OTHER_FILE.exec(this.text.slice(from, to));
    if (!found) return;
    throw new UserError(
      `${this.path}:${this.line + countLines(this.text, 0, from + found.index)}: \\${found[1]} reads another file, which a data script may not do.`,
      'Give the folder that holds those files as the data, without this script.',
    );
  }
}

/** The statements and COPY rows of a script, in memory that does not grow with its length. */
export async function* readScript(file: DataFile): AsyncGenerator<ScriptPart[]> {
  const cutter = new ScriptCutter(file.path);
  let [isFirst, retryAt] = [true, 0];
  for await (const text of readLines(file)) {
    if (isFirst) yield [{ kind: 'head', text: text.slice(0, 1000) }];
    isFirst = false;
    cutter.text += text;
    if (cutter.text.length > MAX_RECORD_LENGTH)
      throw new UserError(`${file.path}:${cutter.line}: a statement is over 200 MB long.`, 'Split it, or use COPY.');
    if (cutter.text.length < retryAt) continue;
    yield [...cutter.cut(false)];
    // Waiting for the text to double keeps one very long statement from being scanned again and again.
    retryAt = cutter.text.length * 2;
  }
  yield [...cutter.cut(true)];
}
