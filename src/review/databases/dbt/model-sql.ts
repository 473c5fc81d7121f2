import { quoted } from '../../../clone-provisioning/data/loading/match-names.js';
import { inBuildOrder, type ModelGraph, type SideName } from '../../../discovery/dbt/model-graph.js';
import { marker, type Model } from '../../../discovery/dbt/render-model.js';
import { lexemes } from '../../../sql/lex.js';
import { quoteName } from '../../../sql/quote.js';
import { applyEdits } from '../../../sql/text-edits.js';
import { plainLexemes } from '../../../sql/tokens.js';

const CLOCK = /^(?:(?:now|(?:get_)?current_timestamp|transaction_timestamp)\s*\(\s*\)|current_timestamp\b)/i;

/** Stops the clock at today's noon, as the runs of a model that are compared do not share a transaction. */
function withFixedClock(sql: string): string {
  const noon = `CAST('${new Date().toISOString().slice(0, 10)} 12:00:00+00' AS timestamptz)`;
  const edits = [...lexemes(sql)].flatMap(({ kind, start }) => {
    const call = kind === 'word' && CLOCK.exec(sql.slice(start, start + 40))?.[0];
    return call ? { start, end: start + call.length, text: noon } : [];
  });
  return applyEdits(sql, edits);
}

/** A source is a table in a schema of its name. A seed or a model is one in the default schema. */
export function tableOf(name: string): { schema: string; table: string } {
  const [table = '', ...schema] = name.toLowerCase().split('.').reverse();
  return { schema: schema.reverse().join('_') || 'main', table };
}

/** A seed or a source that the change edits has a table for each side. */
export function hasTwoForms({ base, head, changed }: ModelGraph, name: string): boolean {
  return changed.has(name) && [base, head].every(({ project }) => project.seeds.has(name) || project.sources.has(name));
}

export function placeOf(graph: ModelGraph, side: SideName | null, name: string): ReturnType<typeof tableOf> {
  const { schema, table } = tableOf(name);
  return { schema: side && hasTwoForms(graph, name) ? `${side}_${schema}` : schema, table };
}

export function relationOf(graph: ModelGraph, side: SideName | null, name: string): string {
  const { schema, table } = placeOf(graph, side, name);
  return `${quoteName(schema)}.${quoteName(table)}`;
}

export function withRelations({ sql, reads }: Model, relation: (name: string) => string): string {
  return reads.reduce((text, name) => text.replaceAll(marker(name), () => relation(name)), sql).trim();
}

/** The model, after those above it that the change reaches. */
export function affectedChain(graph: ModelGraph, side: SideName, name: string): Model[] {
  return inBuildOrder(graph[side].models, [name], (one) => graph.affected.has(one));
}

/** A model as one SELECT on tables that the change leaves alone. What lies between becomes its CTEs. */
export function modelSql(graph: ModelGraph, side: SideName, name: string, columns?: string[]): string {
  const chain = affectedChain(graph, side, name);
  const words = chain.flatMap(({ sql }) => plainLexemes(sql));
  // Under its own name a model can be read without an alias, unless a CTE of the author's would hide it.
  const isTaken = (one: string): boolean => words.some((word, i) => word === one && words[i + 1] === 'as');
  const cteName = (one: string): string => quoteName(isTaken(one.toLowerCase()) ? `${one}__model` : one);
  const relation = (one: string): string =>
    chain.some((model) => model.name === one) ? cteName(one) : relationOf(graph, side, one);
  const ctes = chain.map(
    (model) => `${cteName(model.name)} AS (\n${withFixedClock(withRelations(model, relation))}\n)`,
  );
  return `WITH ${ctes.join(', ')}\nSELECT ${columns?.map(quoted).join(', ') ?? '*'} FROM ${cteName(name)}`;
}
