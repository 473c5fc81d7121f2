import type { Clone } from '../../clone-provisioning/engine.js';
import type { Catalog } from '../../sql/catalog.js';
import { askableTables } from './join-graph.js';

const HITS = `
  SELECT lower(value), schemaname, tablename
  FROM pg_stats, unnest(coalesce(most_common_vals::text::text[], '{}') || coalesce(histogram_bounds::text::text[], '{}')) value
  WHERE schemaname !~ '^pg_' AND schemaname <> 'information_schema' AND elem_count_histogram IS NULL
    AND lower(value) IN (SELECT json_array_elements_text($1))
  GROUP BY 1, 2, 3`;

/** Quoted phrases, and runs of up to three words that start with a capital in mid-sentence. */
function namesIn(question: string): string[] {
  const quoted = [...question.matchAll(/(?<!\w)["'“‘]([^"'”’]+)["'”’]/g)].map(([, phrase = '']) => phrase);
  const words = question.match(/[\p{L}\p{N}][\p{L}\p{N}-]*/gu) ?? [];
  const runs = words.flatMap((word, i) =>
    i > 0 && /^\p{Lu}/u.test(word) ? [1, 2, 3].map((length) => words.slice(i, i + length).join(' ')) : [],
  );
  return [...new Set([...quoted, ...runs].map((name) => name.toLowerCase()))];
}

/** For each name in a question, such as "Canada", the tables whose planner statistics hold it. No table is read. */
export async function findValueHits(clone: Clone, catalog: Catalog, question: string): Promise<string[][]> {
  const names = namesIn(question);
  if (names.length === 0 || !clone.dialect.can.plannerStatistics) return [];
  const [result] = await clone.batch([{ sql: HITS, params: [JSON.stringify(names)] }]);
  const rows = result && 'rows' in result ? result.rows : [];
  const stored = askableTables(catalog).filter(({ definition }) => definition === null);
  const holds = (value: string): string[] =>
    stored
      .filter((table) => rows.some((row) => row[0] === value && row[1] === table.schema && row[2] === table.name))
      .map(({ key }) => key);
  return names.map(holds).filter((keys) => keys.length > 0);
}
