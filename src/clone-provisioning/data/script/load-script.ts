import type { RangeVar } from 'libpg-query';
import { UserError } from '../../../schemas/user-error.js';
import { findTable, type Column, type Table } from '../../../sql/catalog.js';
import { lexemes } from '../../../sql/lex.js';
import { tryParse } from '../../../sql/parse.js';
import { quoteLiteral } from '../../../sql/quote.js';
import { as, names } from '../../../sql/walk.js';
import { SqlError } from '../../engine.js';
import { firstRefused, LOAD_LIMITS, refusalOf, runTogether } from '../loading/attempt.js';
import { dataError } from '../loading/data-errors.js';
import type { DataFile } from '../../data-source.js';
import { storedColumns, type LoadSession } from '../loading/load-session.js';
import { RowWriter, type RowRun } from '../loading/row-writer.js';
import { scriptOrigin } from './script-origin.js';
import { readScript, type ScriptPart } from './script-parts.js';
import { KEPT_SETTINGS, roleOf } from './script-statement.js';
import { countLines } from '../loading/text-stream.js';

interface Statement {
  sql: string;
  line: number;
}

const BATCH_LENGTH = 256 * 1024;
/** A dump holds its migration tool's own table, which the migrations do not create. */
/** As pg_dump and the sqlite3 shell begin. */
const DUMP_HEADING = /^-- PostgreSQL database (cluster )?dump$|^PRAGMA foreign_keys=OFF;\r?\nBEGIN TRANSACTION;/m;
const TOOL_TABLE =
  /migrat|schema_(history|version)|db_version|alembic|databasechangelog|sequelizemeta|ar_internal|atlas_schema|^sqlite_/i;

/** An INSERT up to the end of its table's name. Equal starts have equal targets, so only the first is parsed. */
function insertStart(sql: string): string | undefined {
  const words: string[] = [];
  for (const { kind, text, start } of lexemes(sql)) {
    if (kind === 'space' || kind === 'comment') continue;
    const isPastName = words.length > 2 && text !== '.' && words.at(-1) !== '.';
    if (isPastName) return words[0] === 'insert' ? sql.slice(0, start) : undefined;
    words.push(text.toLowerCase());
  }
  return undefined;
}

class ScriptLoader {
  private isDump = false;
  private restatesSchema = false;
  private readonly ownTables = new Set<string>();
  private readonly insertTargets = new Map<string, boolean>();
  private inserts: Statement[] = [];
  private insertsLength = 0;
  private writer: Pick<RowWriter, 'write' | 'end'> | null = null;
  private searchPath: string[];

  constructor(
    private readonly session: LoadSession,
    private readonly file: DataFile,
  ) {
    this.searchPath = session.catalog.searchPath;
  }

  async take(part: ScriptPart): Promise<void> {
    if (part.kind === 'head') {
      this.isDump = this.restatesSchema = DUMP_HEADING.test(part.text);
      if (this.isDump) await this.session.lift('trigger');
    } else if (part.kind === 'rows') {
      await this.writer?.write({ text: part.text, placeOf: (row) => this.place(part.line + row) });
    } else {
      const start = insertStart(part.sql);
      if (!start || this.writer || this.insertsLength > BATCH_LENGTH) await this.flush();
      if (start) await this.insert(part, start);
      else await (part.kind === 'copy' ? this.startCopy(part) : this.other(part));
    }
  }

  async flush(): Promise<void> {
    const { writer, inserts } = this;
    [this.writer, this.inserts, this.insertsLength] = [null, [], 0];
    await writer?.end();
    if (inserts.length > 0) await this.run(inserts);
  }

  private place(line: number): string {
    return `${this.file.path}:${line}`;
  }

  /** Foreign keys stay until one refuses, so that a hand-written script's cascades work. */
  private async run(statements: Statement[], tolerated: (error: SqlError) => boolean = () => false): Promise<void> {
    const send = (some: Statement[]): Promise<unknown> =>
      runTogether(
        this.session.clone,
        some.map(({ sql }) => sql),
      );
    const error = await refusalOf(send(statements));
    if (!error || tolerated(error)) return;
    if (error.is('foreign_key') && (await this.session.lift('foreign key'))) return this.run(statements);
    const [first] = statements;
    const refused = first && statements.length === 1 ? { item: first, error } : await firstRefused(statements, send);
    if (!refused) return;
    const line = refused.item.line + countLines(refused.item.sql, 0, refused.error.fields.position ?? 0);
    throw dataError(this.place(line), refused.error);
  }

  private tableOf({ relname = '', schemaname }: RangeVar): Table | undefined {
    const catalog = { ...this.session.catalog, searchPath: this.searchPath };
    // The default schema stands for that of a pg_dump.
    const isDefault = schemaname === 'public' && this.session.clone.dialect.defaultSchema !== schemaname;
    return findTable(catalog, relname, schemaname) ?? (isDefault ? findTable(catalog, relname) : undefined);
  }

  /** Whether to pass over rows for a table that the schema does not have. */
  private leavesOut({ relname = '' }: RangeVar): boolean {
    if (TOOL_TABLE.test(relname)) return true;
    if (!this.ownTables.has(relname)) return false;
    this.session.notes.push(
      `${this.file.path} has rows for ${relname}, which is not in the schema. They were left out.`,
    );
    return true;
  }

  private async insert(statement: Statement, start: string): Promise<void> {
    if (!this.insertTargets.has(start)) {
      const relation = as(tryParse(`${start} DEFAULT VALUES`), 'InsertStmt')?.relation;
      const table = relation && this.tableOf(relation);
      if (table && this.isDump) await this.session.openTable(table, table.columns, 'replace');
      if (table) this.session.noteOrigin(table, scriptOrigin(this.file, table));
      this.insertTargets.set(start, Boolean(table) || !relation || !this.leavesOut(relation));
    }
    if (!this.insertTargets.get(start)) return;
    this.inserts.push(statement);
    this.insertsLength += statement.sql.length;
  }

  private async startCopy({ sql, line }: Statement): Promise<void> {
    const copy = as(tryParse(sql), 'CopyStmt');
    const table = copy?.relation && this.tableOf(copy.relation);
    if (!table && copy?.relation && this.leavesOut(copy.relation)) return;
    const listed = names(copy?.attlist).map((name) => table?.columns.find((column) => column.name === name));
    const columns =
      table && listed.every(Boolean) ? (listed.length ? (listed as Column[]) : storedColumns(table)) : null;
    if (table && columns) {
      await this.session.openTable(table, columns, this.isDump ? 'replace' : 'keep');
      this.session.noteOrigin(table, scriptOrigin(this.file, table));
    }
    const isPlain = table && columns && !copy?.options && !copy?.whereClause;
    this.writer = isPlain ? new RowWriter(this.session.clone, table, columns) : this.wholeCopy({ sql, line });
  }

  /** A COPY with options of its own can't be cut between rows, so the engine reads it as one stream. */
  private wholeCopy({ sql, line }: Statement): Pick<RowWriter, 'write' | 'end'> {
    const pipe = new TransformStream<string, string>({}, { highWaterMark: 2 });
    const input = pipe.writable.getWriter();
    const done = this.session.clone.copyIn(sql, pipe.readable, LOAD_LIMITS).catch((error: unknown) => {
      throw error instanceof SqlError ? dataError(this.place(line), error) : error;
    });
    done.catch(() => {});
    const send = async (sent: Promise<void>): Promise<void> =>
      void (await Promise.race([sent.catch(() => done), done]));
    return {
      write: ({ text }: RowRun) => send(input.write(text)),
      end: async () => void (await Promise.all([send(input.close()), done])),
    };
  }

  private async other(statement: Statement): Promise<void> {
    const { session } = this;
    const tree = tryParse(statement.sql);
    const role = roleOf(statement.sql, tree, session.catalog);
    if (role === 'restates schema') this.restatesSchema = true;
    if (role === 'rows') await this.run([statement]);
    if (role === 'stop triggers') for (const kind of ['trigger', 'foreign key'] as const) await session.lift(kind);
    // Sequences are moved past the keys afterwards in any case.
    if (role === 'sequence') await this.run([statement], () => true);
    if (role === 'setting' && session.clone.dialect.can.dumpSettings) await this.set(statement);
    if (role === 'roll back')
      throw new UserError(
        `${this.place(statement.line)}: a data script may not roll back.`,
        'Remove the work that it undoes.',
      );
    if (role !== 'schema') return;
    const created = as(tree, 'CreateStmt')?.relation?.relname;
    if (this.restatesSchema && created) this.ownTables.add(created);
    if (this.restatesSchema) return;
    const extension = as(tree, 'CreateExtensionStmt')?.extname;
    if (extension) await session.clone.createExtension(extension);
    else await this.run([statement], (error) => error.is('already_exists'));
  }

  private async set(statement: Statement): Promise<void> {
    await this.run([statement]);
    const { rows } = await this.session.clone.query('SELECT unnest(current_schemas(false))');
    this.searchPath = rows.map(([name]) => name ?? '');
    this.insertTargets.clear();
  }
}

/** Runs a script or plain dump for its rows. The schema under review stands; the script's own copy is passed over. */
export async function loadScript(session: LoadSession, file: DataFile): Promise<void> {
  const { clone } = session;
  const settings = KEPT_SETTINGS.map((name) => `current_setting('${name}')`).join(', ');
  const [saved = []] = clone.dialect.can.dumpSettings ? (await clone.query(`SELECT ${settings}`)).rows : [];
  const loader = new ScriptLoader(session, file);
  for await (const parts of readScript(file)) for (const part of parts) await loader.take(part);
  await loader.flush();
  const restores = saved.map((value, i) => `set_config('${KEPT_SETTINGS[i]}', ${quoteLiteral(value)}, false)`);
  if (restores.length > 0) await clone.query(`SELECT ${restores.join(', ')}`);
}
