import type { ChangedLines, Revision } from '../../../extract/changes/changed-lines.js';
import type { RecordedRevision } from '../../../record/record-change.js';
import type { Frame } from '../../../record/statements/call-site.js';
import { pairSent, type Pairing, type SentPair } from './pair-sent.js';
import { sentStatements, type SentStatement } from './sent-statements.js';

/** What the application sent at the two revisions, paired. It tells what the change did from what its tests did. */
export class RecordedChange {
  /** An item for each statement of the recording, in its order. */
  readonly indexed: Record<Revision, SentStatement[]>;
  readonly sent: Record<Revision, SentStatement[]>;
  readonly pairing: Pairing;
  private readonly counterparts: Map<SentStatement, SentStatement>;

  constructor(
    readonly recordings: Record<Revision, RecordedRevision>,
    readonly lines: ChangedLines,
  ) {
    const { base, head } = recordings;
    this.indexed = {
      base: sentStatements(base.statements, 'base', lines),
      head: sentStatements(head.statements, 'head', lines),
    };
    this.sent = { base: [...new Set(this.indexed.base)], head: [...new Set(this.indexed.head)] };
    this.pairing = pairSent(this.sent.base, this.sent.head, lines);
    this.counterparts = new Map(this.pairing.pairs.toReversed().map(({ before, after }) => [after, before]));
  }

  counterpartOf(after: SentStatement): SentStatement | undefined {
    return this.counterparts.get(after);
  }

  /** Whether a changed line lies on the way to it. */
  isEdited({ before, after }: Partial<SentPair>): boolean {
    return this.some('base', before?.frames, 'hasLine') || this.some('head', after?.frames, 'hasLine');
  }

  /** Whether the application's code, and not a test's, can be what made it new or different. */
  mayBeCaused({ before, after }: Pick<SentPair, 'after'> & Partial<SentPair>): boolean {
    const { lines } = this;
    if (after.isByTest) return before !== undefined && after.profile.verb !== 'insert' && !this.hasChangedTests(after);
    if (this.some('base', before?.frames, 'hasFile') || this.some('head', after.frames, 'hasFile')) return true;
    if (!before && this.recordings.base.faults.length > 0) return false;
    // With no line, a pair is compared whatever the tests did.
    const changesCode = lines.only.base.length + lines.only.head.length > 0;
    return !this.hasChangedTests(after) || (before !== undefined && !after.place && changesCode);
  }

  /** Whether it now repeats for each row of an earlier result, and did not before. */
  isNewLoop(after: SentStatement): boolean {
    const { repeats } = after;
    const before = this.counterpartOf(after);
    if (!repeats || after.isByTest || repeats.source.isByTest || before?.repeats) return false;
    if (this.pairing.gone.some((old) => old.repeats && old.key === after.key)) return false;
    const isEdited = this.isEdited({ after }) || this.isEdited({ after: repeats.source });
    // The base's tests may have stopped before they got here.
    if (this.recordings.base.faults.length > 0 && !before) return this.isEdited({ after });
    if (!this.hasChangedTests(after)) return after.calls > (before?.key === after.key ? before.calls : 0) || isEdited;
    // New tests, or more rows in them, may only have brought an old loop to light.
    if (!repeats.inOneCall) return false;
    return after.place ? isEdited : before?.key !== after.key && repeats.calls > 2 && this.lines.only.head.length > 0;
  }

  private hasChangedTests({ tests }: SentStatement): boolean {
    return tests.length > 0 ? this.some('head', tests, 'hasFile') : this.lines.changesTests;
  }

  private some(side: Revision, frames: Frame[] = [], test: 'hasLine' | 'hasFile'): boolean {
    return frames.some((frame) =>
      test === 'hasLine' ? this.lines.hasLine(side, frame) : this.lines.hasFile(side, frame.file),
    );
  }
}
