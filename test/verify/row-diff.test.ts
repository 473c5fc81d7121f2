import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { compareColumns } from '../../src/verify/statement/columns.js';
import { cellRules } from '../../src/verify/diff/cells.js';
import { diffRows, sizeOf } from '../../src/verify/diff/multiset.js';
import { orderConflict, tieGroups } from '../../src/verify/diff/order.js';

const column = (type, name = 'c') => ({ name, type });

test.each([
  ['int4', '10', 'numeric', '10.00', true],
  ['int8', '9007199254740993', 'int8', '9007199254740992', false],
  ['numeric', '0.10000000000000000001', 'numeric', '0.1', false],
  ['text', '1.0', 'text', '1', false],
  ['float8', '0.30000000000000004', 'numeric', '0.3', true],
  ['float8', '1.00000001', 'float8', '1.00000002', false],
  ['float8', '1.0000000049999999', 'float8', '1.0000000050000001', true],
  ['float8', '5.5e-17', 'float8', '0', true],
  ['float8', 'NaN', 'float8', 'NaN', true],
  ['float8', 'Infinity', 'float8', '-Infinity', false],
  ['float4', '0.33333334', 'float8', '0.3333333333333333', true],
  ['date', '2020-01-01', 'timestamptz', '2020-01-01 00:00:00+00', true],
  ['interval', '1 day', 'interval', '24:00:00', true],
  ['bpchar', 'a  ', 'text', 'a', true],
  ['json', '{"b":1.0, "a":2}', 'jsonb', '{"a": 2, "b": 1}', true],
  ['jsonb', '{"a": "1"}', 'jsonb', '{"a": 1}', false],
  ['_numeric', '{1.50,2}', '_numeric', '{1.5,2.0}', true],
  ['text', null, 'text', 'null', false],
])('%s %s against %s %s: equal is %s', (oldType, old, newType, now, isEqual) => {
  expect(
    sizeOf(
      diffRows(
        [[old]],
        [[now]],
        cellRules([column(oldType)], [column(newType)], () => ({ digits: 9, isForced: true })),
      ),
    ),
  ).toBe(isEqual ? 0 : 2);
});

test.each([
  ['float8', '1704067200', 'float8', '1704067201', null, false],
  ['float8', '0.30000000000000004', 'float8', '0.3', null, false],
  ['float8', '0.30000000000000004', 'float8', '0.3', { digits: 9 }, true],
  ['float8', '0.30000000000000004', 'numeric', '0.3', { digits: 9 }, false],
  ['float8', '9.007199254740992e+15', 'int8', '9007199254740993', null, false],
  ['float8', '1e+20', 'numeric', '100000000000000000000.00', null, true],
  ['float8', '-1.5e-07', 'numeric', '-0.000000150', null, true],
  ['date', '2020-01-01', 'timestamptz', '2020-01-01 00:00:00-05', null, true],
  ['timestamptz', '2020-11-01 01:30:00-04', 'timestamptz', '2020-11-01 01:30:00-05', null, false],
])('%s %s against %s %s, with rounding %j: equal is %s', (oldType, old, newType, now, rounding, isEqual) => {
  const rules = cellRules([column(oldType)], [column(newType)], () => rounding);
  expect(sizeOf(diffRows([[old]], [[now]], rules))).toBe(isEqual ? 0 : 2);
});

test('rows are a multiset', () => {
  const rows = fc.array(fc.tuple(fc.constantFrom('a', 'b', null), fc.constantFrom('1', '2')));
  const property = fc.property(rows, rows, (shared, extra) => {
    const { onlyBefore, onlyAfter } = diffRows([...extra, ...shared], shared.toReversed(), []);
    expect([onlyBefore.map(String).sort(), onlyAfter]).toEqual([extra.map(String).sort(), []]);
  });
  fc.assert(property, { seed: 1 });
});

test('a sequence conflicts with an order exactly when it is not sorted by the key', () => {
  const property = fc.property(fc.array(fc.nat(3), { maxLength: 6 }), (keys) => {
    const rows = keys.map((key, id) => ({ key, id }));
    const sorted = (way) => rows.toSorted((a, b) => a.key - b.key || way * (a.id - b.id)).map(({ id }) => String(id));
    const conflict = orderConflict(
      tieGroups(sorted(1), sorted(-1)),
      rows.map(({ id }) => [String(id)]),
    );
    expect(conflict === null).toBe(keys.every((key, i) => i === 0 || keys[i - 1] <= key));
  });
  fc.assert(property, { seed: 1 });
});

test('changed columns are named', () => {
  expect(compareColumns([column('int4')], [column('int4')])).toBeNull();
  expect(compareColumns([column('int4')], [column('int8')])).toBe('Column c was int4 and is now int8.');
  expect(compareColumns([column('int4')], [column('int4', 'd')])).toBe('Column 1 was c and is now d.');
  expect(compareColumns([column('int4')], [])).toBe('The number of columns changed from 1 to 0: it drops c.');
  expect(compareColumns([column('int4')], [column('int4'), column('int4')])).toMatch(/from 1 to 2: it adds c\.$/);
});
