import type { Testbed } from '../../../clone-provisioning/testbed.js';
import type { Statement } from '../../../extract/statement.js';
import type { Frame } from '../../../record/statements/call-site.js';
import { readTemplate, templateKey } from '../../../record/statements/template.js';
import { counted } from '../../../schemas/counted.js';
import { NO_FILE } from '../../../schemas/finding.js';
import type { Skipped } from '../../../schemas/report.js';
import { tryStatement } from '../../attempts/try-statement.js';
import type { Comparison, Loop, Side } from '../../comparison/comparison.js';
import type { DatabaseContext, Found, StatementSource } from '../../comparison/database.js';
import type { RecordedChange } from './recorded-change.js';
import { asStatement, type SentStatement } from './sent-statements.js';
import { StatementTexts } from './statement-texts.js';
import { isWholeRowAndPart } from './whole-row.js';

const OTHER_KIND = 'This call now sends a statement of another kind, which could not be compared with the old one.';
const LOST_WRITE = 'A write that the base sent from here is no longer sent, and nothing was compared with it.';
const WHOLE_ROW = 'One side stores the whole row and the other some of its columns. Check that the rest are unchanged.';

export const shapeOf = (sql: string): string => templateKey(readTemplate(sql).template);

/** It has no `embed`, since no rewrite can be put where an ORM makes the text. */
async function sideOf(
  { sql, paramNames }: Statement,
  sent: SentStatement,
  testbed: Testbed,
  { statistics }: DatabaseContext,
): Promise<Side> {
  const attempt = await tryStatement(testbed, sql, statistics);
  const statement = { sql, paramNames };
  if (attempt.kind !== 'failed' || sent.failures === sent.calls) return { statement, testbed, attempt };
  const why = 'It ran when it was recorded, but not on the schema that was rebuilt from the recording.';
  return { statement, testbed, attempt: { ...attempt, excuse: { reason: 'schema_gap', why } } };
}

function loopOf({ repeats }: SentStatement): Loop | undefined {
  if (!repeats) return undefined;
  const { calls, rows, source } = repeats;
  return { calls, rows, source: { table: [...source.profile.tables][0], place: source.place } };
}

class Finder {
  readonly found: Required<Omit<Found, 'replaces'>> = { comparisons: [], skipped: [], notes: [] };
  private readonly texts: StatementTexts;
  /** What other sources found, such as the same SQL in a string of the code. */
  private readonly known: Map<string, Comparison>;

  constructor(
    private readonly change: RecordedChange,
    private readonly context: DatabaseContext,
    earlier: Comparison[],
  ) {
    this.texts = new StatementTexts(change, context);
    this.known = new Map(
      earlier.filter(({ cause, script }) => !cause && !script).map((one) => [shapeOf(one.place.sql), one]),
    );
  }

  async addPair(before: SentStatement, after: SentStatement): Promise<void> {
    const { change, context } = this;
    const isNewLoop = change.isNewLoop(after);
    // One row at a time and all at once are not the same statement, though they do the same work.
    if (isNewLoop || (before.repeats && !after.repeats && before.key !== after.key && after.calls < before.calls))
      return this.addSingle(after, before);
    const isEdited = change.isEdited({ before, after });
    const mayDiffer =
      before.key !== after.key ||
      isEdited ||
      after.frames.length === 0 ||
      after.frames.some(({ file }) => change.lines.hasFile('head', file));
    if (!mayDiffer || !change.mayBeCaused({ before, after }) || (after.isByTest && before.key === after.key)) return;
    if (this.known.get(after.key)?.before && before.key !== after.key) return;
    const texts = await this.texts.pair({ before, after });
    if (texts.isSame && !isEdited && after.failures < after.calls) return;
    if (texts.isSame && before.key === after.key && this.known.has(after.key)) return;
    if (!texts.isSame && isWholeRowAndPart([texts.before.sql, texts.after.sql], context.head.catalog))
      return void this.found.skipped.push(uncompared(texts.after, WHOLE_ROW));
    const facts = { calls: { before: before.calls, after: after.calls } };
    const now = await sideOf(texts.after, after, context.head, context);
    if (texts.isSame) {
      // One that nobody edited and that a migration breaks is the business of the untouched statements.
      if (before.key !== after.key || now.attempt.kind !== 'failed')
        this.found.comparisons.push({
          place: texts.after,
          change: 'unchanged',
          before: null,
          after: now.attempt.kind === 'failed' ? now : null,
          facts: { ...facts, executed: true },
        });
      return;
    }
    const old = await sideOf(texts.before, before, context.base, context);
    this.found.comparisons.push({
      place: texts.after,
      change: 'modified',
      before: old,
      after: now,
      facts,
      values: texts.values,
    });
  }

  async addSingle(after: SentStatement, before?: SentStatement): Promise<void> {
    const { change, context } = this;
    const loop = change.isNewLoop(after) ? loopOf(after) : undefined;
    const known = this.known.get(after.key);
    if (!loop && (known || !change.mayBeCaused({ after }))) return;
    const calls = { before: before?.calls ?? 0, after: after.calls };
    const statement = known?.place ?? (await this.placed(after));
    const side = known ? null : await sideOf(statement as Statement, after, context.head, context);
    const kind = known?.change ?? (before ? 'modified' : 'added');
    this.found.comparisons.push({ place: statement, change: kind, before: null, after: side, facts: { calls }, loop });
  }

  /** With no line from a tag, the same SQL in a string of the code says where it is from. */
  private async placed(sent: SentStatement): Promise<Statement> {
    const statement = await this.texts.single(sent, 'head');
    if (sent.place) return statement;
    const written = (await this.context.queries('head', [...sent.profile.tables])).find(
      ({ file, sql }) => file !== NO_FILE && shapeOf(sql) === sent.key,
    );
    return written ? asStatement({ key: sent.key, place: written }, statement.sql, statement.paramNames) : statement;
  }
}

function uncompared(place: Frame | null, detail: string): Skipped {
  return { file: place?.file ?? NO_FILE, line: place?.line ?? 1, reason: 'not_compared', detail };
}

/** What an edit did that no pair of statements stands for. */
function unpaired(change: RecordedChange, isReviewed: (sent: SentStatement) => boolean): Skipped[] {
  const { replacing, gone } = change.pairing;
  const others = replacing.filter((after) => isReviewed(after) && !after.repeats && change.isEdited({ after }));
  // A head whose tests stopped early has not sent everything.
  const lostWrites = (change.recordings.head.faults.length > 0 ? [] : gone).filter(
    (before) =>
      before.profile.verb !== 'select' && !before.isByTest && isReviewed(before) && change.isEdited({ before }),
  );
  const all = [
    ...lostWrites.map(({ place }) => uncompared(place && change.lines.atHead(place), LOST_WRITE)),
    ...others.map(({ place }) => uncompared(place, OTHER_KIND)),
  ];
  return [...new Map(all.map((item) => [`${item.file}:${item.line}`, item])).values()];
}

/** The statements that the change makes the application send, or send differently. */
export function recordedStatements(change: RecordedChange, reviews: (path: string) => boolean): StatementSource {
  return async (context, earlier) => {
    const finder = new Finder(change, context, earlier);
    const { pairs, added } = change.pairing;
    const isReviewed = ({ place }: SentStatement): boolean => !place || reviews(place.file);
    context.options.onProgress?.('Pairing the recorded statements');
    for (const { before, after } of pairs) if (isReviewed(after)) await finder.addPair(before, after);
    for (const after of added.filter(isReviewed)) await finder.addSingle(after);

    const { found } = finder;
    found.skipped.push(...unpaired(change, isReviewed));
    const own = change.sent.head.filter(({ isByTest }) => !isByTest);
    const calls = own.reduce((sum, one) => sum + one.calls, 0);
    if (calls > 0)
      found.notes.push(
        `\`--run\` sent ${counted(own.length, 'statement')} of the application, in ${counted(calls, 'call')}.`,
      );
    return found;
  };
}
