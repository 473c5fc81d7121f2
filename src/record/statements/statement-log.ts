import type { Call } from '../wire/call.js';
import type { CallSite, Frame } from './call-site.js';
import { roleOf } from './file-roles.js';
import type { RecordedStatement, RecordedTransaction } from './recording.js';
import { RepeatFinder, type Use } from './repeats.js';
import type { Sent } from './sent-text.js';

export const MAX_STATEMENTS = 50_000;
const MAX_SAMPLES = 4;
const MAX_SAMPLE_CHARACTERS = 4000;
const MAX_TESTS = 8;
const MAX_TRANSACTIONS = 2000;

interface Origin {
  /** The application's part of the site. */
  site: CallSite;
  test: Frame | undefined;
  testKey: string;
  key: string;
}

const keyOf = (frames: Frame[]): string => frames.map(({ file, line }) => `${file}:${line}`).join();

/** Null when a fixture, a factory or a migration is behind the call. */
function originOf({ steps, stack, label }: CallSite): Origin | null {
  const all = [...stack, ...steps];
  if (all.some(({ file }) => ['fixture', 'migration'].includes(roleOf(file)))) return null;
  const test = all.find(({ file }) => roleOf(file) === 'test');
  const isOwn = ({ file }: Frame): boolean => roleOf(file) === 'application';
  const below = test && stack.includes(test) ? stack.slice(0, stack.indexOf(test)) : stack;
  const site = { steps: steps.filter(isOwn), stack: below.filter(isOwn), label };
  const testKey = keyOf(test ? [test] : []);
  const own = `${keyOf(site.steps)};${keyOf(site.stack)}`;
  return { site, test, testKey, key: own === ';' ? `${testKey} ${label}` : own };
}

function addSample({ samples }: RecordedStatement, { values }: Use): void {
  if (samples.length === MAX_SAMPLES) return;
  const text = JSON.stringify(values);
  if (samples.some((sample) => JSON.stringify(sample.values) === text)) return;
  // A copy, since a piece of a string keeps the whole statement alive.
  const copy = JSON.parse(text) as Use['values'];
  const kept = copy.map((slot) => slot.map((cell) => ((cell?.length ?? 0) > MAX_SAMPLE_CHARACTERS ? null : cell)));
  samples.push({ values: kept, at: Date.now() });
}

/** The application's statements: one entry for each statement and call site, however often it is sent. */
export class StatementLog {
  readonly statements: RecordedStatement[] = [];
  readonly transactions = new Map<string, RecordedTransaction>();
  /** Whether some were left out for want of room. */
  isCut = false;
  private readonly indexes = new Map<string, Map<string, number>>();
  private readonly origins = new WeakMap<CallSite, Origin | null>();
  private readonly finders = new Map<string, RepeatFinder>();

  note(database: string, call: Call, { shape, valuesOf }: Sent, sentFrom: CallSite): Use | null {
    if (!this.origins.has(sentFrom)) this.origins.set(sentFrom, originOf(sentFrom));
    const origin = this.origins.get(sentFrom);
    if (!origin) return null;
    const sites = this.indexes.get(shape.key) ?? new Map<string, number>();
    const index = sites.get(origin.key) ?? this.statements.length;
    if (index === MAX_STATEMENTS) return ((this.isCut = true), null);
    if (index === this.statements.length) {
      this.indexes.set(shape.key, sites.set(origin.key, index));
      this.statements.push({
        template: shape.template,
        site: origin.site,
        tests: [],
        calls: 0,
        failures: 0,
        samples: [],
      });
    }
    const statement = this.statements[index] as RecordedStatement;
    const use = { statement, index, test: origin.testKey, values: valuesOf(call.values) };
    const { test } = origin;
    statement.calls++;
    if (call.error) statement.failures++;
    if (
      test &&
      statement.tests.length < MAX_TESTS &&
      !statement.tests.some((one) => one.line === test.line && one.file === test.file)
    )
      statement.tests.push(test);
    addSample(statement, use);
    if (!this.finders.has(database)) this.finders.set(database, new RepeatFinder());
    this.finders.get(database)?.note(use, call);
    return use;
  }

  noteTransaction(uses: Use[], isolation: string | null): void {
    const key = `${uses.map(({ index }) => index)} ${isolation}`;
    if (uses.length === 0 || this.transactions.has(key) || this.transactions.size === MAX_TRANSACTIONS) return;
    this.transactions.set(key, { statements: uses.map(({ index, values }) => ({ index, values })), isolation });
  }

  /** Ends the search for loops over the results so far, in one database or in all. */
  closeResults(database?: string): void {
    for (const [name, finder] of this.finders) if ((database ?? name) === name) finder.closeAll();
  }
}
