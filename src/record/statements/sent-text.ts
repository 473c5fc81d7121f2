import { LRUCache } from 'lru-cache';
import type { Cell } from '../../schemas/rows.js';
import { scanStatements } from '../../sql/split.js';
import { looseTokens } from '../../sql/tokens.js';
import type { Call } from '../wire/call.js';
import { commenterTags, withoutTag, type CallSite, type CallSites } from './call-site.js';
import { factsOf, type StatementFacts } from './statement-kinds.js';
import { readTemplate, templateKey, type Template, type Values } from './template.js';

/** All that is the same for every call of a statement, whatever its values. */
export interface Shape extends StatementFacts {
  key: string;
  template: Template;
}

/** One statement of what a client sent. */
export interface Sent {
  sql: string;
  shape: Shape;
  valuesOf(bound: Cell[]): Values;
}

const CACHE = { max: 5000, maxSize: 4_000_000, sizeCalculation: (_: unknown, key: string) => key.length + 1 };

/** A server-side cursor's name changes with every call, and its query is what counts. */
function withoutCursor(sql: string): string {
  if (!/^\s*declare\s/i.test(sql)) return sql;
  return sql.slice(looseTokens(sql).find(({ text }) => text === 'for')?.end);
}

/** Reads the texts of calls. Most repeat, so what was read lately is kept. */
export class TextReader {
  private readonly texts = new LRUCache<string, { sent: Sent[]; tags: Record<string, string> }>(CACHE);
  private readonly shapes = new LRUCache<string, Shape>(CACHE);
  private readonly sites = new LRUCache<string, CallSite>(CACHE);

  constructor(private readonly callSites: CallSites) {}

  /** The statement is missing when the text holds none. */
  read({ text, index }: Call): { sent: Sent | undefined; site: CallSite } {
    const [sql, tag] = withoutTag(text);
    let found = this.texts.get(sql) ?? (this.last?.sql === sql ? this.last.found : undefined);
    if (!found) {
      const statements = sql.includes(';') ? [...scanStatements(sql)].map((piece) => piece.sql) : [sql.trim()];
      found = { sent: statements.map((one) => this.statement(one)), tags: commenterTags(sql) };
      this.texts.set(sql, found);
      this.last = { sql, found };
    }
    const siteKey = tag + Object.entries(found.tags).join();
    const site = this.sites.get(siteKey) ?? this.callSites.read(tag, found.tags);
    this.sites.set(siteKey, site);
    return { sent: found.sent[index], site };
  }

  /** A script too long for the cache is asked for once for each of its statements. */
  private last?: { sql: string; found: { sent: Sent[]; tags: Record<string, string> } };

  private statement(sql: string): Sent {
    const { template, valuesOf } = readTemplate(withoutCursor(sql));
    const key = templateKey(template);
    const shape = this.shapes.get(key) ?? { key, template, ...factsOf(key) };
    this.shapes.set(key, shape);
    return { sql, shape, valuesOf };
  }
}
