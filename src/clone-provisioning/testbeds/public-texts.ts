import { LRUCache } from 'lru-cache';
import { PrivateText } from '../../schemas/private-text.js';
import type { Catalog } from '../../sql/catalog.js';
import { describeKind } from '../../sql/dialects/standard/error-kinds.js';
import { tokensOf } from '../../sql/words.js';
import { type Clone, type ResultColumn, SqlError } from '../engine.js';
import type { Plan } from '../plan.js';
import { overrideClone } from './override-clone.js';

/** What to make of the texts that a clone gives for `sql`. */
interface Filter {
  error(error: SqlError, sql: string): SqlError;
  columns(columns: ResultColumn[], sql: string): ResultColumn[];
}

const MAX_SEEN = 10_000;

function filteredCalls(clone: Clone, filter: Filter): Pick<Clone, 'query' | 'describe' | 'batch' | 'copyIn'> {
  const named = <T extends { columns: ResultColumn[] }>(result: T, sql: string): T => ({
    ...result,
    columns: filter.columns(result.columns, sql),
  });
  const refuse =
    (sql: string) =>
    (error: unknown): never => {
      throw error instanceof SqlError ? filter.error(error, sql) : error;
    };
  return {
    query: (sql, params, limits) => clone.query(sql, params, limits).then((one) => named(one, sql), refuse(sql)),
    describe: (sql) => clone.describe(sql).then((one) => named(one, sql), refuse(sql)),
    copyIn: (sql, data, limits) => clone.copyIn(sql, data, limits).catch(refuse(sql)),
    async batch(steps, limits) {
      return (await clone.batch(steps, limits).catch(refuse(''))).map((one, i) => {
        const sql = steps[i]?.sql ?? '';
        return one instanceof SqlError ? filter.error(one, sql) : named(one, sql);
      });
    },
  };
}

/**
 * A pull request's SQL can turn any row into an error or a name. So a clone with the user's rows gives only the
 * errors and names that the schema has, or that a clone without those rows has given too. Cells are not changed:
 * whoever shows them marks their origin.
 */
export class PublicTexts {
  private readonly inSchema = new Set<string>();
  private readonly seen = new LRUCache<string, true>({ max: MAX_SEEN });
  private readonly standIns = new LRUCache<string, string>({ max: MAX_SEEN });

  addSchema(catalog: Catalog): void {
    JSON.stringify(catalog, (_, value: unknown) => (typeof value === 'string' && this.inSchema.add(value), value));
  }

  /** For a clone with no row of the user's. */
  watch(clone: Clone): Clone {
    const calls = filteredCalls(clone, {
      error: (error) => {
        this.seen.set(error.code + error.message, true);
        for (const text of Object.values(error.fields)) this.seen.set(String(text), true);
        return error;
      },
      columns: (columns) => {
        for (const { name } of columns) this.seen.set(name, true);
        return columns;
      },
    });
    return overrideClone(clone, calls);
  }

  /** For a clone with the user's rows. `describeOnSchema` asks a watched clone, so that what it says is public. */
  guard(clone: Clone, describeOnSchema: (sql: string) => Promise<unknown>): Clone {
    const filter: Filter = {
      error: (error, sql) => this.publicError(error, sql),
      columns: (columns, sql) => columns.map((column) => ({ ...column, name: this.publicName(column.name, sql) })),
    };
    const { dialect } = clone;
    return overrideClone(clone, {
      ...filteredCalls(clone, filter),
      dialect: { ...dialect, explain: async (...args) => this.publicPlan(await dialect.explain(...args)) },
      describe: async (sql) => {
        const shape = await clone.describe(sql).catch((error: unknown) => error as Error);
        const isNew = !('columns' in shape) || shape.columns.some(({ name }) => !this.isPublic(name, sql));
        if (isNew) await describeOnSchema(sql).catch(() => {});
        if ('columns' in shape) return { ...shape, columns: filter.columns(shape.columns, sql) };
        throw shape instanceof SqlError ? filter.error(shape, sql) : shape;
      },
    });
  }

  private isPublic(text: string, sql = ''): boolean {
    return this.inSchema.has(text) || this.seen.get(text) === true || tokensOf([sql]).includes(text);
  }

  private publicName(name: string, sql = ''): string {
    if (name === '?column?' || this.isPublic(name, sql)) return name;
    if (!this.standIns.has(name)) this.standIns.set(name, `‹name ${this.standIns.size + 1}›`);
    return this.standIns.get(name) as string;
  }

  private publicPlan({ table, index, children, ...node }: Plan): Plan {
    const [shownTable = null, shownIndex = null] = [table, index].map((name) => name && this.publicName(name));
    return { ...node, table: shownTable, index: shownIndex, children: children.map((one) => this.publicPlan(one)) };
  }

  private publicError(error: SqlError, sql: string): SqlError {
    const { kind, code, message, fields } = error;
    const isKept = ([, text]: [string, unknown]): boolean =>
      typeof text !== 'string' || this.isPublic(text) || text.split('.').every((part) => this.isPublic(part, sql));
    const kept = Object.entries(fields).filter(isKept);
    const isSeen = this.seen.get(code + message) === true;
    if (isSeen && kept.length === Object.keys(fields).length) return error;
    const shown = isSeen ? { message, code } : describeKind(kind, code);
    const whole = new PrivateText(fields.detail ? `${message.replace(/\.$/, '')}. ${fields.detail}` : message);
    return new SqlError(shown.message, kind, Object.fromEntries(kept), shown.code, whole);
  }
}
