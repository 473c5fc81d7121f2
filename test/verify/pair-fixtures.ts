import { readFileSync } from 'node:fs';

export interface PairFixture {
  id: string;
  schema: string;
  baseline_sql: string;
  draft_sql: string;
  /** `same`, the kind of a difference, or the reason why it can't be told. */
  outcome: string;
  label: 'different' | 'equivalent';
}

/** A fixture is a schema, then cases: a line `-- OUTCOME: title`, the old statement and the new one. */
export function readPairFixtures(file: string | URL): PairFixture[] {
  const [schema = '', ...parts] = readFileSync(file, 'utf8').split(/^-- (\w+): (.*)\n/m);
  return Array.from({ length: parts.length / 3 }, (_, i) => {
    const [outcome = '', id = '', text = ''] = parts.slice(i * 3);
    const [baseline_sql = '', draft_sql = ''] = text.split(/;\n/).map((sql) => sql.trim());
    const label = ['rows', 'order', 'error'].includes(outcome) ? 'different' : 'equivalent';
    return { id, schema, baseline_sql, draft_sql, outcome, label };
  });
}
