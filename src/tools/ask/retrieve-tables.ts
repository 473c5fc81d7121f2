import type { Catalog, Table } from '../../sql/catalog.js';
import { askableTables, linksOf, neighboursOf, pathTo, type Link } from './join-graph.js';
import { stemsOf, synonymsOf } from './words.js';

export interface Retrieval {
  tables: Table[];
  links: Link[];
}

export const MAX_TABLES = 8;
const MAX_JOIN_STEPS = 5;
const WEIGHTS = { name: 4, value: 3, column: 1.5, comment: 1, synonym: 0.7, view: 0.4 };

/** How strongly each stem points at a table. A name counts for less when the question holds only part of it. */
function evidenceOf(table: Table, asked: Set<string>): Map<string, number> {
  const evidence = new Map<string, number>();
  const add = (text: string | null, weight: number, mustBeWhole = true): void => {
    const stems = stemsOf(text ?? '');
    const share = mustBeWhole ? (stems.filter((one) => asked.has(one)).length / stems.length) ** 2 : 1;
    for (const one of stems) evidence.set(one, Math.max(evidence.get(one) ?? 0, weight * share));
  };
  add(table.name, WEIGHTS.name);
  add(table.comment, WEIGHTS.comment, false);
  const keys = table.foreignKeys.flatMap(({ columns }) => columns);
  for (const { name, comment, enumValues } of table.columns) {
    add(name, keys.includes(name) || /_id$/.test(name) ? WEIGHTS.column / 3 : WEIGHTS.column);
    add(comment, WEIGHTS.comment, false);
    for (const value of enumValues ?? []) add(value, WEIGHTS.column);
  }
  return evidence;
}

/** For each word of the question, the score that it gives each table. A word that fits many tables says little. */
function scoreWords(question: string, tables: Table[], valueHits: string[][]): Map<string, number>[] {
  const words = stemsOf(question);
  const asked = new Set([...words, ...words.flatMap(synonymsOf)]);
  const evidence = tables.map((table) => ({ table, found: evidenceOf(table, asked) }));
  const byWord = words.map((word) =>
    evidence.flatMap(({ table, found }): [string, number][] => {
      const strength = Math.max(
        found.get(word) ?? 0,
        ...synonymsOf(word).map((other) => (found.get(other) ?? 0) * WEIGHTS.synonym),
      );
      return strength > 0 ? [[table.key, strength * (table.definition === null ? 1 : WEIGHTS.view)]] : [];
    }),
  );
  const byValue = valueHits.map((keys) => keys.map((key): [string, number] => [key, WEIGHTS.value]));
  return [...byWord, ...byValue].map((hits) => {
    const best = Math.max(...hits.map(([, score]) => score));
    const rivals = hits.filter(([, score]) => score >= best * 0.9).length;
    return new Map(hits.map(([key, score]) => [key, score / Math.sqrt(rivals)]));
  });
}

/**
 * The few tables that a question needs, with the joins between them. It takes the table that explains most of what
 * is still unexplained, adds the path that joins it to those taken, and spends the room left on their neighbours.
 * `valueHits` holds, for each value that the question names, the tables that contain it.
 */
export function retrieveTables(question: string, catalog: Catalog, valueHits: string[][] = []): Retrieval {
  const tables = askableTables(catalog);
  const links = linksOf(catalog);
  const neighbours = neighboursOf(links);
  const scores = scoreWords(question, tables, valueHits);
  const taken = new Set<string>(tables.length <= MAX_TABLES ? tables.map(({ key }) => key) : []);
  const total = (key: string): number => scores.reduce((sum, word) => sum + (word.get(key) ?? 0), 0);
  const gain = (key: string): number =>
    scores.reduce(
      (sum, word) =>
        sum + Math.max(0, (word.get(key) ?? 0) - Math.max(0, ...[...taken].map((one) => word.get(one) ?? 0))),
      0,
    );
  const touching = (key: string): number => [...(neighbours.get(key) ?? [])].filter((one) => taken.has(one)).length;

  const candidates = new Set(tables.map(({ key }) => key).filter((key) => total(key) > 0));
  const takeBest = (worth: (key: string) => number, among: Iterable<string>): boolean => {
    const options = [...among]
      .filter((key) => !taken.has(key) && worth(key) > 0)
      .map((key) => {
        const path = pathTo(key, taken, neighbours, MAX_JOIN_STEPS);
        const isLoose = taken.size > 0 && path === null;
        return { keys: [key, ...(path ?? [])], value: worth(key) / (isLoose ? 2 : 1 + (path?.length ?? 0) / 10) };
      });
    const [best] = options
      .filter(({ keys }) => taken.size + keys.length <= MAX_TABLES)
      .sort((a, b) => b.value - a.value);
    best?.keys.forEach((key) => taken.add(key));
    return best !== undefined;
  };
  while (takeBest(gain, candidates));
  const near = (): string[] => [...taken].flatMap((key) => [...(neighbours.get(key) ?? [])]);
  while (takeBest((key) => touching(key) ** 2 + total(key), near()));
  while (takeBest(total, candidates));

  return {
    tables: [...taken].flatMap((key) => tables.find((table) => table.key === key) ?? []),
    links: links.filter(({ child, parent }) => taken.has(child) && taken.has(parent)),
  };
}
