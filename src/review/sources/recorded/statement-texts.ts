import { plainWords, type Revision } from '../../../extract/changes/changed-lines.js';
import type { Statement } from '../../../extract/statement.js';
import type { Cell } from '../../../schemas/rows.js';
import { contentHash } from '../../../sql/fingerprint.js';
import { paramNumbers, replaceParams } from '../../../verify/run/params.js';
import type { Database, RecordedTransaction } from '../../comparison/database.js';
import type { RecordedValues } from '../../comparison/comparison.js';
import { alignColumns } from './align-columns.js';
import { alignCounts } from './align-counts.js';
import { fillValues, type Filled, type Unfilled } from './fill-values.js';
import { followsSchema } from './follows-schema.js';
import type { SentPair } from './pair-sent.js';
import type { RecordedChange } from './recorded-change.js';
import { asStatement, type SentStatement } from './sent-statements.js';
import { slotFacts, withInLists } from './slot-facts.js';

export interface PairTexts {
  before: Statement;
  after: Statement;
  values: RecordedValues;
  /** They do the same, by their texts alone. */
  isSame: boolean;
}

/** Writes recorded statements as SQL that holds none of the user's values. */
export class StatementTexts {
  private readonly words = new Map<string, string[]>();
  private readonly changedCode: Record<Revision, Set<string>>;

  constructor(
    private readonly change: RecordedChange,
    private readonly testbeds: Pick<Database, 'base' | 'head'>,
  ) {
    const wordsOn = (side: Revision): Set<string> =>
      new Set(change.lines.only[side].flatMap(({ text }) => plainWords(text)));
    this.changedCode = { base: wordsOn('base'), head: wordsOn('head') };
  }

  async single(sent: SentStatement, side: Revision): Promise<Statement> {
    const [{ sql, paramNames }] = fillValues([await this.unfilled(sent, side)], false).filled as [Filled];
    return asStatement(this.placed(sent, side), sql, paramNames);
  }

  async transactions(side: Revision): Promise<RecordedTransaction[]> {
    const { recordings, indexed } = this.change;
    const found: RecordedTransaction[] = [];
    for (const { statements: calls, isolation } of recordings[side].transactions) {
      const names = new Map<Cell, string | undefined>();
      const statements: Statement[] = [];
      for (const [at, { index, values }] of calls.entries()) {
        const sent = indexed[side][index] as SentStatement;
        if (sent.isByTest) continue;
        const samples = [{ values, at: 0 }, ...sent.samples];
        const [filled] = fillValues([await this.unfilled({ ...sent, samples }, side)], false).filled as [Filled];
        const paramNames = filled.values.map((value, i) => {
          if (value === null || !names.has(value)) names.set(value, `${filled.paramNames[i]}_${at + 1}`);
          return names.get(value) ?? null;
        });
        statements.push(asStatement(sent, filled.sql, paramNames));
      }
      if (statements.length > 0) found.push({ statements, isolation });
    }
    return found;
  }

  async pair(pair: SentPair): Promise<PairTexts> {
    const { before, after } = pair;
    const anys = ({ key }: SentStatement): number => key.split(/\bany\s*\(/i).length;
    const spelled = (sent: SentStatement): SentStatement =>
      anys(before) === anys(after) ? sent : { ...sent, ...withInLists(sent) };
    const sides = [await this.unfilled(spelled(before), 'base'), await this.unfilled(spelled(after), 'head')];
    const { filled, needsValues } = fillValues(sides, this.change.isEdited(pair));
    const [old, now] = filled as [Filled, Filled];
    const catalogs = [this.testbeds.base.catalog, this.testbeds.head.catalog] as Parameters<typeof alignColumns>[1];
    const texts = alignCounts([old.sql, now.sql]) ?? alignColumns([old.sql, now.sql], catalogs);
    const [first, second] = [
      renumbered(this.placed(before, 'base'), texts[0], old),
      renumbered(this.placed(after, 'head'), texts[1], now),
    ];
    const isEqual =
      contentHash(first.sql) === contentHash(second.sql) && first.paramNames.join() === second.paramNames.join();
    return {
      before: first,
      after: second,
      values: { before: valuesFor(first, old), after: valuesFor(second, now), areNeeded: needsValues },
      isSame: isEqual || followsSchema([old.sql, now.sql], catalogs),
    };
  }

  /** One that is sent from a file which the change left alone is shown at the changed line that leads there. */
  private placed(sent: SentStatement, side: Revision): SentStatement {
    const { lines } = this.change;
    if (!sent.place || lines.hasFile(side, sent.place.file)) return sent;
    return { ...sent, place: sent.frames.find((frame) => lines.hasLine(side, frame)) ?? sent.place };
  }

  private async unfilled(sent: SentStatement, side: Revision): Promise<Unfilled> {
    const { catalog } = this.testbeds[side];
    const files = new Set(sent.frames.map(({ file }) => file));
    const inFiles = await Promise.all([...files].map((file) => this.wordsIn(side, file)));
    // JSON keys are often the statement's own names.
    const code = new Set([...inFiles.flat(), ...plainWords(sent.key), ...this.changedCode[side]]);
    return { template: sent.template, slots: slotFacts(sent, catalog), code, changedCode: this.changedCode[side] };
  }

  private async wordsIn(side: Revision, file: string): Promise<string[]> {
    const key = `${side} ${file}`;
    if (!this.words.has(key))
      this.words.set(key, [...new Set(plainWords((await this.change.lines.textOf(side, file)).join('\n')))]);
    return this.words.get(key) ?? [];
  }
}

/** Leaving out a column may have left out a parameter. */
function renumbered(sent: SentStatement, sql: string, { paramNames }: Filled): Statement {
  const numbers = paramNumbers(sql);
  const text = replaceParams(sql, (number) => `$${numbers.indexOf(number) + 1}`);
  return asStatement(
    sent,
    text,
    numbers.map((number) => paramNames[number - 1] ?? null),
  );
}

function valuesFor({ paramNames }: Statement, filled: Filled): Cell[] {
  return paramNames.map((name) => filled.values[filled.paramNames.indexOf(name ?? '')] ?? null);
}
