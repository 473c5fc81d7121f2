import { kindOfSqlstate } from '../../sql/dialects/standard/error-kinds.js';
import type { Call, SessionListener } from '../wire/call.js';
import type { CallSites } from './call-site.js';
import type { SchemaStatement } from './recording.js';
import type { Use } from './repeats.js';
import { SchemaLog, TestSchemaLog } from './schema-log.js';
import { TextReader, type Shape } from './sent-text.js';
import { StatementLog } from './statement-log.js';

/** A longer transaction is a test's own, or a batch job. */
const MAX_TRANSACTION_USES = 12;

/** A transaction, or the part of one since a savepoint. */
interface Level {
  savepoint?: string;
  statements: SchemaStatement[];
  uses: Use[];
}

/** Follows one session's transactions, and passes its statements to the logs. */
class SessionRecorder implements SessionListener {
  private levels: Level[] = [{ statements: [], uses: [] }];
  private isBlock = false;
  private isolation: string | null = null;
  /** The statement that broke the open transaction. */
  private failure: SchemaStatement[] | null = null;

  constructor(
    private readonly recorder: Recorder,
    private readonly database: string,
    private readonly session: number,
  ) {}

  call(call: Call): void {
    const { recorder, database } = this;
    const { sent, site } = recorder.texts.read(call);
    if (!sent) return;
    const { shape } = sent;
    recorder.calls++;
    recorder.metExistingObject ||= call.error !== null && kindOfSqlstate(call.error.code) === 'already_exists';
    const statement = recorder.schema.statementOf(call, sent, site);
    const level = this.levels.at(-1) as Level;
    if (call.error) this.failure ??= statement ? [statement] : [];
    else if (statement) level.statements.push(statement);

    const { schema, application } = recorder;
    const emptiesTables = /^truncate/i.test(shape.key);
    if (emptiesTables || ['schema', 'rollback'].includes(shape.kind)) application?.closeResults(database);
    else if (application && (shape.kind === 'read' || shape.kind === 'write') && !shape.isBookkeeping) {
      if (schema instanceof TestSchemaLog) {
        // Tests may build their schema in a transaction that they never commit.
        this.flush();
        schema.used(database);
      }
      const use = application.note(database, call, sent, site);
      if (use && level.uses.length <= MAX_TRANSACTION_USES) level.uses.push(use);
    }
    if (!call.error) this.control(shape);
  }

  idle(): void {
    this.end(true);
  }

  private control({ kind, name }: Shape): void {
    const at = this.levels.findLastIndex(({ savepoint }) => savepoint === name);
    if (kind === 'begin') this.isBlock = true;
    if (kind === 'begin' || kind === 'setting') this.isolation = name ?? this.isolation;
    if (kind === 'commit' || kind === 'rollback') this.end(kind === 'commit');
    if (kind === 'savepoint') this.levels.push({ savepoint: name, statements: [], uses: [] });
    if (kind === 'release' && at > 0) this.release(at);
    if (kind === 'rollback to' && at > 0) {
      this.levels.splice(at, Infinity, { savepoint: name, statements: [], uses: [] });
      this.failure = null;
    }
  }

  /** Under a test's own transaction, the application's are savepoints. */
  private release(at: number): void {
    const released = this.levels.splice(at);
    const parent = this.levels.at(-1) as Level;
    for (const { statements } of released) parent.statements = parent.statements.concat(statements);
    const uses = released.flatMap((level) => level.uses);
    this.noteUses(uses);
    parent.uses = [...parent.uses, ...uses].slice(0, MAX_TRANSACTION_USES + 1);
  }

  private noteUses(uses: Use[]): void {
    if (uses.length <= MAX_TRANSACTION_USES) this.recorder.application?.noteTransaction(uses, this.isolation);
  }

  private flush(): void {
    const { database, session, failure } = this;
    const statements = [...this.levels.flatMap((level) => level.statements.splice(0)), ...(failure ?? [])];
    // Statements that are sent together share a transaction without a BEGIN.
    const isBlock = this.isBlock || statements.length > 1;
    this.recorder.schema.add({ database, session, statements, isBlock, ...(failure && { failed: true }) });
  }

  private end(commits: boolean): void {
    if (commits || this.failure) this.flush();
    if (commits && !this.failure && this.isBlock) this.noteUses(this.levels.flatMap(({ uses }) => uses));
    [this.levels, this.isBlock, this.isolation, this.failure] = [[{ statements: [], uses: [] }], false, null, null];
  }
}

/** Keeps what one command sends: all that builds a schema, or for `--run` the application's statements. */
export class Recorder {
  readonly texts: TextReader;
  readonly schema: SchemaLog;
  readonly application: StatementLog | null;
  /** Whether it tried to create something that was there already. */
  metExistingObject = false;
  calls = 0;

  constructor(purpose: 'schema' | 'application', sites: CallSites) {
    this.texts = new TextReader(sites);
    this.schema = purpose === 'schema' ? new SchemaLog() : new TestSchemaLog();
    this.application = purpose === 'schema' ? null : new StatementLog();
  }

  follow(database: string, session: number): SessionListener {
    return new SessionRecorder(this, database, session);
  }
}
