// Times the review of one changed policy against that of one changed query, in a schema of 100 tables and 300 policies.
// Each review is of a new change, on a base that is built already.
// usage: npx tsx bench/access-speed.ts [pglite | postgres] [ROUNDS]
import type { Engine } from '../src/clone-provisioning/engine.js';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { memorySource } from '../src/extract/memory-source.js';
import { review } from '../src/review/review.js';
import { problemsOf } from './support/review-kinds.js';

const [name = 'pglite', rounds = '3'] = process.argv.slice(2);
const table = (n: number): string => `
  CREATE TABLE t${n} (id int PRIMARY KEY, team_id int NOT NULL REFERENCES teams, author uuid REFERENCES auth.users, body text);
  ALTER TABLE t${n} ENABLE ROW LEVEL SECURITY;
  CREATE POLICY reads ON t${n} FOR SELECT TO authenticated USING (is_member(team_id));
  CREATE POLICY adds ON t${n} FOR INSERT TO authenticated WITH CHECK (is_member(team_id) AND author = auth.uid());
  CREATE POLICY edits ON t${n} FOR UPDATE TO authenticated USING (author = auth.uid());`;
const base = {
  'supabase/config.toml': 'project_id = "speed"',
  'supabase/migrations/1_init.sql': `
    CREATE TABLE teams (id int PRIMARY KEY);
    CREATE TABLE members (team_id int REFERENCES teams, user_id uuid REFERENCES auth.users, PRIMARY KEY (team_id, user_id));
    CREATE FUNCTION is_member(team int) RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER
      AS 'SELECT EXISTS (SELECT FROM members WHERE team_id = team AND user_id = auth.uid())';
    ${Array.from({ length: 100 }, (_, n) => table(n)).join('')}`,
  'queries/list.sql': 'SELECT id, body FROM t0 WHERE team_id = $1 AND id > 10;',
};
const run = Date.now();
const changes = {
  query: (n: number) => ({
    'queries/list.sql': `SELECT id, body FROM t0 WHERE id > 10 AND team_id = $1 AND ${run + n} > 0;`,
  }),
  policy: (n: number) => ({
    [`supabase/migrations/${run}_change.sql`]: `ALTER POLICY reads ON t${n} USING ((SELECT is_member(team_id)));`,
  }),
};

const engine = await openEngine({ engine: name as Engine['name'] });
const times = { query: [] as number[], policy: [] as number[] };
for (let n = 0; n <= Number(rounds); n++)
  for (const kind of ['query', 'policy'] as const) {
    const started = performance.now();
    const report = await review(memorySource(base, changes[kind](n), ''), { borrowEngine: async () => engine });
    if (n > 0) times[kind].push(Math.round(performance.now() - started));
    console.log(kind, report.conclusion, problemsOf(report).join());
  }
await engine.close();
const median = (all: number[]): number => all.toSorted((a, b) => a - b)[Math.floor(all.length / 2)] ?? NaN;
console.log(JSON.stringify(times), `${(median(times.policy) / median(times.query)).toFixed(2)}×`);
