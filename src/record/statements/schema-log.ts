import { shortHash } from '../../sql/fingerprint.js';
import { tokenize } from '../../sql/parse.js';
import { quoteLiteral } from '../../sql/quote.js';
import { applyEdits } from '../../sql/text-edits.js';
import { typeName } from '../wire/binary-values.js';
import type { Call } from '../wire/call.js';
import type { CallSite } from './call-site.js';
import type { SchemaStatement, SchemaTransaction } from './recording.js';
import type { Sent } from './sent-text.js';

/** Past this, rows are no longer kept. Seeds may be large, and a schema needs none of them. */
const MAX_DATA_CHARACTERS = 30_000_000;

function withValues(sql: string, { values, declaredTypes }: Call): string {
  const edits = (values.length > 0 ? tokenize(sql) : [])
    .filter(({ kind }) => kind === 'param')
    .map(({ start, end, text }) => {
      const at = Number(text.slice(1)) - 1;
      const type = typeName(declaredTypes[at] ?? 0);
      return { start, end, text: `${quoteLiteral(values[at] ?? null)}${type ? `::${type}` : ''}` };
    });
  return applyEdits(sql, edits);
}

/** What each session committed, in the transactions that it really opened. */
export class SchemaLog {
  readonly transactions: SchemaTransaction[] = [];
  /** Whether some rows were left out. */
  isCut = false;
  private dataCharacters = 0;

  add(transaction: SchemaTransaction): void {
    if (transaction.statements.length > 0) this.transactions.push(transaction);
  }

  /** Null for a statement that leaves nothing behind, or that there is no more room for. */
  statementOf(call: Call, { sql, shape }: Sent, { steps, stack }: CallSite): SchemaStatement | null {
    if (!['schema', 'write', 'read', 'setting'].includes(shape.kind)) return null;
    const statement = {
      sql: withValues(sql, call),
      frames: [...steps, ...stack],
      copied: call.copied?.toString('base64'),
    };
    if (shape.kind === 'schema' || shape.isBookkeeping) return statement;
    this.dataCharacters += statement.sql.length + (statement.copied?.length ?? 0);
    const fits = this.dataCharacters <= MAX_DATA_CHARACTERS && call.copied !== null;
    this.isCut ||= !fits;
    return fits ? statement : null;
  }
}

/**
 * The DDL of a test run. Tests may drop and build their schema many times, and drop it at the end, so a stretch of
 * DDL counts once, and only when the application goes on to use it.
 */
export class TestSchemaLog extends SchemaLog {
  private waiting: SchemaTransaction[] = [];
  private readonly seen = new Set<string>();

  override add(transaction: SchemaTransaction): void {
    if (transaction.statements.length > 0 && !transaction.failed) this.waiting.push(transaction);
  }

  override statementOf(call: Call, sent: Sent, site: CallSite): SchemaStatement | null {
    return sent.shape.kind === 'schema' ? super.statementOf(call, sent, site) : null;
  }

  used(database: string): void {
    if (this.waiting.length === 0) return;
    const stretch = this.waiting.filter((transaction) => transaction.database === database);
    this.waiting = this.waiting.filter((transaction) => transaction.database !== database);
    const key = shortHash(database, ...stretch.flatMap(({ statements }) => statements.map(({ sql }) => sql)));
    if (!this.seen.has(key)) this.transactions.push(...stretch);
    this.seen.add(key);
  }
}
