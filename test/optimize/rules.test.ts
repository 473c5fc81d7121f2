import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { listProposals } from '../../src/optimize/gate/proposals.js';
import { RULES } from '../../src/optimize/rules/registry.js';
import { tokenize } from '../../src/sql/parse.js';
import { compareStatements } from '../../src/verify/compare.js';
import { fixturePath, useShop } from './shop.js';

const shop = useShop();
// The search alone: its tiny databases hold the NULLs, ties and repeats that break a rule.
const compare = (before: string, after: string, trials: number) =>
  compareStatements(
    Object.create(shop.testbed, { hasUserData: { value: false } }),
    { before: { sql: before }, after: { sql: after } },
    { trials },
  );
const commentsOf = (sql: string) => tokenize(sql).flatMap(({ kind, text }) => (kind === 'comment' ? text : []));

const marginOf = (sql: string) => Math.min(...[...sql.matchAll(/\n( *)\S/g)].map(([, margin]) => margin.length));
const EXPECTATION = /^-- (writes|lacks): (.*)\n/gm;

/** Under a case's title, `writes` is text that one of its rewrites has, and `lacks` is text that none has. */
function casesOf(rule: string) {
  const parts = readFileSync(fixturePath(`rules/${rule}.sql`), 'utf8').split(/^-- (case|unsafe|silent): (.*)\n/m);
  return Array.from({ length: (parts.length - 1) / 3 }, (_, i) => {
    const [kind, title, sql] = parts.slice(1 + i * 3);
    const expected = [...sql!.matchAll(EXPECTATION)].map(([, verb, text]) => ({ text, isThere: verb === 'writes' }));
    return { kind, title, expected, sql: sql!.replace(EXPECTATION, '').trim().replace(/;$/, '') };
  });
}

describe.each(RULES.map(({ id }) => id))('%s', (rule) => {
  test.each(casesOf(rule))('$kind: $title', async ({ kind, sql, expected }) => {
    const proposals = listProposals(sql, shop.testbed.catalog).filter((one) => one.rule === rule);
    if (kind === 'silent') return expect(proposals.map((one) => one.sql)).toEqual([]);
    const wanted = proposals.filter(({ safe }) => safe === (kind === 'case'));
    expect(wanted).not.toEqual([]);
    expect(expected).not.toEqual([]);
    const written = wanted.map((one) => one.sql.replace(/\s+/g, ' ')).join('\n');
    for (const { text, isThere } of expected) (isThere ? expect(written) : expect(written).not).toContain(text);
    for (const { sql: rewrite, safe } of wanted) {
      // A rewrite keeps the author's layout: one line stays one line, and a margin stays.
      expect(rewrite.includes('\n')).toBe(sql.includes('\n'));
      if (marginOf(sql) === 4) expect(marginOf(rewrite)).toBe(4);
      expect(commentsOf(rewrite)).toEqual(expect.arrayContaining(commentsOf(sql)));
      const [before, after] = await shop.testbed.withSchema(async (clone) => [
        await clone.describe(sql),
        await clone.describe(rewrite),
      ]);
      expect(after).toEqual(before);
      const { verdict, detail, witness } = await compare(sql, rewrite, safe ? 60 : 1000);
      expect({ verdict, detail, witness }).toMatchObject({ verdict: safe ? 'same' : 'different' });
    }
  });
});

test('each rule has an action of its own, and the agreed ones keep their numbers', () => {
  const names = Object.fromEntries(RULES.map(({ action }) => [action.id, action.name]));
  expect(Object.keys(names)).toHaveLength(RULES.length);
  expect(names).toMatchObject({
    4: 'push_predicate',
    5: 'replace_subquery_with_join',
    6: 'remove_redundant_join',
    7: 'replace_select_star',
    8: 'materialize_cte',
  });
});
