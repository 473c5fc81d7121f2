import { quoted } from '../../clone-provisioning/data/loading/match-names.js';
import { SqlError } from '../../clone-provisioning/engine.js';
import { UserError } from '../../schemas/user-error.js';
import { sqlstateOf } from '../../sql/dialects/standard/error-kinds.js';
import { shortHash } from '../../sql/fingerprint.js';
import { lexemeAt } from '../../sql/lex.js';
import type { ModelGraph, SideName } from './model-graph.js';
import { makeRawTable, type RawInput } from './raw-tables.js';
import { marker, type Model } from './render-model.js';

export interface Built {
  status: 'built';
  table: string;
  /** The SELECT that made it, over the tables of its own side. */
  sql: string;
  /** Some source under it has only its declared columns, with generated rows. */
  isGenerated: boolean;
  hasUserRows: boolean;
}

export type Outcome =
  | Built
  /** Its own SQL is wrong. */
  | { status: 'failed'; message: string; sqlstate?: string }
  /** We could not build it, or something that it reads. */
  | { status: 'skipped'; reason: string; detail: string };

/** Other warehouses take these as bare words, which DuckDB looks for among the columns. */
const FOREIGN_WORDS =
  /column "(year|quarter|month|week|isoweek|day|dayofweek|hour|minute|second|sysdate|current_\w+|safe|offset)s?"/i;
const CLOCK =
  /^(?:(?:now|get_current_timestamp|current_timestamp|transaction_timestamp)\s*\(\s*\)|current_timestamp\b)/i;

/** Gives every model the same clock, as the two sides are built one after the other. */
function withClock(sql: string, clock: string): string {
  let text = '';
  for (let at = 0; at < sql.length;) {
    const { kind, end } = lexemeAt(sql, at);
    const call = kind === 'word' ? CLOCK.exec(sql.slice(at, at + 40))?.[0] : undefined;
    text += call ? `CAST('${clock}' AS timestamptz)` : sql.slice(at, end);
    at = call ? at + call.length : end;
  }
  return text;
}

/** Builds models, and all that they read, as tables of one clone. What a change does not reach is built once. */
export class Warehouse {
  private readonly outcomes = new Map<string, Outcome>();
  private readonly clock = new Date().toISOString();

  constructor(
    private readonly input: RawInput,
    private readonly graph: ModelGraph,
  ) {}

  async build(side: SideName, name: string): Promise<Outcome> {
    const owner = this.graph.affected.has(name) ? side : 'both';
    const table = `dbt_${shortHash(owner, name)}`;
    const known = this.outcomes.get(table);
    if (known) return known;
    this.outcomes.set(table, { status: 'failed', message: `\`${name}\` depends on itself.` });
    const model = this.graph[side].models.get(name);
    const outcome = await (model ? this.buildModel(side, model, table) : this.buildRaw(side, name, table));
    this.outcomes.set(table, outcome);
    return outcome;
  }

  private async buildRaw(side: SideName, name: string, table: string): Promise<Outcome> {
    const { project } = this.graph[side];
    if (!project.seeds.has(name) && !project.sources.has(name))
      return {
        status: 'skipped',
        reason: 'schema_gap',
        detail: `It reads ${name}, which is a snapshot, a Python model or from a package.`,
      };
    try {
      const origin = await makeRawTable(this.input, project, name, table);
      return {
        status: 'built',
        table,
        sql: `FROM ${table}`,
        isGenerated: origin === 'generated',
        hasUserRows: origin === 'user',
      };
    } catch (error) {
      if (!(error instanceof UserError || error instanceof SqlError)) throw error;
      // The rest of a message about data quotes the rows.
      const place = /^\S+:\d+(?=:)/.exec(error.message)?.[0];
      return {
        status: 'skipped',
        reason: 'schema_gap',
        detail: place ? `The row at ${place} could not be loaded.` : error.message,
      };
    }
  }

  /** A name that dbt could not resolve either. A package may bring names that we never see. */
  private isMissing(side: SideName, name: string): boolean {
    const has = (which: SideName): boolean => {
      const { project, models } = this.graph[which];
      return [models, project.seeds, project.sources, project.others].some((names) => names.has(name));
    };
    return !has(side) && (has('base') || !this.graph[side].project.usesPackages);
  }

  private async buildModel(side: SideName, model: Model, table: string): Promise<Outcome> {
    if (model.unrendered)
      return {
        status: 'skipped',
        reason: 'dynamic_sql',
        detail: `The model ${model.name} could not be rendered: ${model.unrendered}.`,
      };
    const missing = model.reads.find((name) => this.isMissing(side, name));
    if (missing)
      return {
        status: 'failed',
        message: `It reads \`${missing}\`, which is not in the project.`,
        sqlstate: sqlstateOf('missing_table'),
      };
    let [sql, isGenerated, hasUserRows] = [withClock(model.sql, this.clock), false, false];
    for (const name of model.reads) {
      const input = await this.build(side, name);
      if (input.status === 'skipped') return input;
      if (input.status === 'failed')
        return name === model.name || !input.sqlstate
          ? input
          : { status: 'skipped', reason: 'upstream_fails', detail: `It reads ${name}, which fails.` };
      const view = await this.expose(input.table, name);
      sql = sql.replaceAll(marker(name), () => view);
      isGenerated ||= input.isGenerated;
      hasUserRows ||= input.hasUserRows;
    }
    const [result] = await this.input.clone
      .batch([{ sql: `CREATE TABLE ${table} AS (${sql}\n)`, params: [] }])
      .catch((error: unknown) => {
        if (error instanceof SqlError && this.input.clone.generation === 0) return [error];
        throw error;
      });
    return result instanceof SqlError
      ? this.refusal(side, model, result, isGenerated)
      : { status: 'built', table, sql, isGenerated, hasUserRows };
  }

  /** Shows a table under its model's name, in a schema of its own, so that `orders.id` works without an alias. */
  private async expose(table: string, name: string): Promise<string> {
    const view = `${table}.${quoted(name.split('.').at(-1) ?? '')}`;
    await this.input.clone.batch([
      { sql: `CREATE SCHEMA IF NOT EXISTS ${table}; CREATE VIEW IF NOT EXISTS ${view} AS FROM main.${table}` },
    ]);
    return view;
  }

  private refusal(side: SideName, { name }: Model, error: SqlError, isGenerated: boolean): Outcome {
    const skipped = (reason: string, why: string): Outcome => ({
      status: 'skipped',
      reason,
      detail: `The model ${name} ${why}`,
    });
    // An error met while running may quote a value from the rows.
    const said = error.blamesRows ? error.message.replace(/'[^']*'|"[^"]*"/g, '…') : error.message;
    if (error.hitLimit) return skipped('timeout', `was ${error.message}.`);
    if (isGenerated) return skipped('schema_gap', `fails on sources that have only their declared columns: ${said}`);
    const isUnknownAlias = error.message.startsWith('Referenced table');
    if (error.is('permission', 'missing_table', 'missing_schema') && !isUnknownAlias)
      return skipped('schema_gap', `reads what a clone does not have: ${said}`);
    const isWrongAnywhere = (error.is('missing_column') || isUnknownAlias) && !FOREIGN_WORDS.test(error.message);
    if (!this.graph[side].project.runsOnDuckDb && !isWrongAnywhere)
      return skipped('other_dialect', `may be written for another warehouse. DuckDB says: ${said}`);
    return { status: 'failed', message: said, sqlstate: error.code };
  }
}
