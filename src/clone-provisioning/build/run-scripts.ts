import { lineFinder } from '../../sql/lines.js';
import { splitStatements, type ParsedPiece } from '../../sql/split.js';
import { as } from '../../sql/walk.js';
import { SqlError, type Clone, type Result } from '../engine.js';
import type { SchemaGap, Script } from '../../discovery/project/schema-project.js';
import { adaptStatement, type Adapted } from './adapt-statement.js';
import { definedBy, removedBy } from '../../discovery/project/defined-objects.js';
import { namesOfExtension, provideExtension, readStandIns } from './extensions.js';
import { outsideTransaction, type Prepared } from './outside-transaction.js';

/** What building has come to so far. */
export interface BuildLog {
  gaps: SchemaGap[];
  /** Statements that ran. */
  ran: number;
}

/** The time limit covers a whole batch, so a long script goes in several. */
const BATCH_SIZE = 500;
const MAX_TRANSACTION = 2000;

/** Runs one script as far as it will go. */
class ScriptRun {
  private readonly lineOf: (offset: number) => number;
  private readonly settings = new Set<string>();
  private pending: Prepared[] = [];

  constructor(
    private readonly clone: Clone,
    private readonly script: Script,
    private readonly log: BuildLog,
    private readonly standIns: Set<string>,
  ) {
    this.lineOf = lineFinder(script.sql);
  }

  async run(): Promise<void> {
    for (const piece of splitStatements(this.script.sql)) {
      const { sql, extensions } = this.adapt(piece);
      if (extensions.length > 0 || piece.copyData !== undefined) await this.flush();
      for (const extension of extensions) {
        const error = await provideExtension(this.clone, extension);
        if (error) await this.noteMissingExtension(piece, extension.name, error);
      }
      if (piece.copyData !== undefined) await this.copy(piece, piece.copyData);
      else if (sql !== null) this.pending.push({ piece, sql });
    }
    await this.flush();
    // A stored template keeps no settings, so none may outlive its script.
    const resets = [...this.settings].map((name) => ({ sql: `RESET "${name.replaceAll('"', '""')}"` }));
    if (resets.length > 0) await this.clone.batch(resets);
  }

  private adapt({ sql, tree }: ParsedPiece): Adapted {
    // Transactions are opened here, and privileges mean nothing to the one role that owns everything.
    const kind = as(tree, 'TransactionStmt')?.kind ?? '';
    if (/BEGIN|START|COMMIT/.test(kind) || as(tree, 'GrantStmt')) return { sql: null, extensions: [] };
    if (this.clone.dialect !== 'postgres') return { sql, extensions: [] };
    const setting = as(tree, 'VariableSetStmt');
    const adapted = adaptStatement(sql, tree, this.standIns);
    if (adapted.sql && setting?.name && setting.name !== 'search_path') this.settings.add(setting.name);
    return adapted;
  }

  /** Tries the waiting statements as one transaction, which is quickest and is what LOCK and deferred keys need. */
  private async flush(): Promise<void> {
    const statements = this.pending;
    this.pending = [];
    if (statements.length === 0) return;
    if (
      this.clone.dialect === 'postgres' &&
      statements.length <= MAX_TRANSACTION &&
      statements.every(({ piece }) => piece.tree)
    ) {
      const sql = ['BEGIN', ...statements.map((statement) => statement.sql), 'COMMIT'].join('\n;');
      const [result] = await this.attempt([sql]);
      if (!(result instanceof SqlError)) return statements.forEach(({ piece }) => this.note(piece, null));
      await this.clone.batch([{ sql: 'ROLLBACK' }]);
    }
    const { steps, cleanUp } = outsideTransaction(statements);
    for (let at = 0; at < steps.length; at += BATCH_SIZE) {
      const batch = steps.slice(at, at + BATCH_SIZE);
      const results = await this.attempt(batch.map(({ sql }) => sql));
      batch.forEach(({ piece }, index) => this.note(piece, results[index]));
    }
    if (cleanUp.length > 0) await this.attempt(cleanUp);
  }

  private async attempt(steps: string[]): Promise<(Result | SqlError)[]> {
    try {
      return await this.clone.batch(
        steps.map((sql) => ({ sql })),
        { maxRows: 0 },
      );
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      throw new ScriptStopped(this.script, error);
    }
  }

  private async copy(piece: ParsedPiece, rows: string): Promise<void> {
    try {
      await this.clone.copyIn(piece.sql, [rows]);
      this.note(piece, null);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      if (error.hitLimit) throw new ScriptStopped(this.script, error);
      this.note(piece, error);
    }
  }

  private place(piece: ParsedPiece): Pick<SchemaGap, 'file' | 'line'> {
    return { file: this.script.file, line: this.script.line + this.lineOf(piece.start) - 1 };
  }

  private async noteMissingExtension(piece: ParsedPiece, name: string, { message: reason }: SqlError): Promise<void> {
    for (const type of await readStandIns(this.clone)) this.standIns.add(type);
    if (this.log.gaps.some((gap) => gap.reason === reason)) return;
    this.log.gaps.push({
      ...this.place(piece),
      objects: [name],
      mayDefine: namesOfExtension(name),
      sqlstate: '0A000',
      reason,
    });
  }

  private note(piece: ParsedPiece, result: Result | SqlError | null | undefined): void {
    const wasMissing = this.log.gaps.length > 0 && this.forgetRemoved(piece);
    if (!(result instanceof SqlError)) this.log.ran++;
    else if (wasMissing && as(piece.tree, 'DropStmt')) return;
    else {
      // What exists already is not missing.
      const exists =
        / already exists/.test(result.message) && !as(piece.tree, 'AlterTableStmt') && !as(piece.tree, 'DoStmt');
      const defined = exists ? { objects: [] } : definedBy(piece.sql, piece.tree);
      this.log.gaps.push({
        ...this.place(piece),
        ...defined,
        sqlstate: result.code,
        reason: result.message.split('\n')[0] ?? '',
      });
    }
  }

  /** An object that was never built and is later dropped is no gap: a query that uses it is really broken. */
  private forgetRemoved({ tree }: ParsedPiece): boolean {
    const removed = removedBy(tree);
    if (removed.length === 0) return false;
    let found = false;
    this.log.gaps = this.log.gaps.flatMap((gap) => {
      const isRemoved = (object: string): boolean =>
        removed.some(({ name, table }) => name === object && (table === undefined || table === gap.table));
      const objects = gap.objects.filter((object) => !isRemoved(object));
      const mayDefine = gap.mayDefine?.filter((word) => !removed.some(({ name }) => name.toLowerCase() === word));
      if (objects.length === gap.objects.length) return [mayDefine ? { ...gap, mayDefine } : gap];
      found = true;
      return objects.length > 0 ? [{ ...gap, objects }] : [];
    });
    return found;
  }
}

/** A script hit a limit of the engine. The clone may have lost its earlier work, so building starts over without it. */
export class ScriptStopped extends Error {
  constructor(
    readonly script: Script,
    override readonly cause: SqlError,
  ) {
    super(cause.message);
  }
}

/** Runs scripts in order, going on after errors, which become gaps after those in `before`. */
export async function runScripts(clone: Clone, scripts: Script[], before: BuildLog): Promise<BuildLog> {
  const log = { gaps: [...before.gaps], ran: before.ran };
  const isPostgres = clone.dialect === 'postgres';
  const standIns = isPostgres && log.gaps.length > 0 ? await readStandIns(clone) : new Set<string>();
  for (const script of scripts) {
    const movesPath = isPostgres && /search_path/i.test(script.sql);
    const path = movesPath ? await searchPath(clone) : '';
    await new ScriptRun(clone, script, log, standIns).run();
    // Old dumps point the path at one schema after another. Where it ends up is not the application's.
    if (movesPath && /^("")?$|pg_catalog$/.test(await searchPath(clone))) {
      await clone.query("SELECT set_config('search_path', $1, false)", [path]);
    }
  }
  return log;
}

async function searchPath(clone: Clone): Promise<string> {
  return (await clone.query('SHOW search_path')).rows[0]?.[0] ?? '';
}
