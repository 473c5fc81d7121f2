import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { planMigrations } from '../../src/migrations/plan/plan-migrations.js';
import { project, script } from './run-review.js';

const table = (id: string) => script(id, `CREATE TABLE t${id} (id int);`);
const [one, two, three] = ['1', '2', '3'].map(table);

describe('planMigrations', () => {
  test('layout, a move and a rename are nothing to review', () => {
    const head = [script('1', '-- a table\ncreate table "t1"(\n  id int\n)'), { ...two, id: '20', file: 'new/20.sql' }];
    expect(planMigrations(project([one, two]), project(head)).isEmpty).toBe(true);
  });

  test('a renumbered migration is not taken for an edit by the one that takes its number', () => {
    const added = script('2', 'CREATE TABLE other ()', { file: 'db/2_other.sql' });
    const plan = planMigrations(project([one, two]), project([one, added, { ...two, id: '3', file: 'db/3.sql' }]));
    expect(plan).toMatchObject({ pending: [added], edited: [], removed: [] });
  });

  test('a changed repeatable script runs again, and is no edit', () => {
    const view = (sql: string) => script('R', `CREATE OR REPLACE VIEW v AS ${sql}`, { kind: 'repeatable' });
    const plan = planMigrations(project([one, view('SELECT 1')]), project([one, view('SELECT 2')]));
    expect(plan).toMatchObject({ pending: [view('SELECT 2')], edited: [], appended: null });
  });

  test('a migration merged into the target since the branch began sets the order', () => {
    const plan = planMigrations(project([one]), project([one, two]), project([one, table('10')]));
    expect(plan.outOfOrder).toEqual([{ script: two, merged: table('10') }]);
    expect(planMigrations(project([one]), project([one, three]), project([one, two])).outOfOrder).toEqual([]);
  });

  test('with no base, everything is new and the head is built on its own', () => {
    expect(planMigrations(null, project([one]))).toMatchObject({ pending: [one], appended: null, isEmpty: false });
  });

  test('for any two subsets of a history, what is new and what is gone are their differences', () => {
    const history = ['1', '2', '3', '4', '5', '6'].map(table);
    const property = fc.property(fc.subarray(history), fc.subarray(history), (base, head) => {
      const plan = planMigrations(project(base), project(head));
      expect(plan.pending).toEqual(head.filter((each) => !base.includes(each)));
      expect(plan.removed).toEqual(base.filter((each) => !head.includes(each)));
      expect(plan.appended !== null).toBe(plan.removed.length + plan.outOfOrder.length === 0);
    });
    fc.assert(property, { seed: 1 });
  });
});
