import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseAll, parseOne, tokenize } from '../../src/sql/parse.js';
import { quoteLiteral, quoteName } from '../../src/sql/quote.js';
import { splitStatements } from '../../src/sql/split.js';
import { applyEdits } from '../../src/sql/text-edits.js';
import { findAll, lastName, literalText } from '../../src/sql/walk.js';

const texts = (script) => splitStatements(script).map(({ sql }) => sql);

test.each([
  ['strings and comments', "SELECT ';' -- ;\n; /* ; /* ; */ */ SELECT E'\\';'", ["SELECT ';'", "SELECT E'\\';'"]],
  ['dollar quotes', 'DO $a$ BEGIN NULL; END $a$; SELECT $1', ['DO $a$ BEGIN NULL; END $a$', 'SELECT $1']],
  ['stray semicolons', ';; SELECT 1;;;', ['SELECT 1']],
  ['psql lines', '\\set ON_ERROR_STOP on\nSELECT 1 \\gset\nSELECT 2', ['SELECT 1', 'SELECT 2']],
])('splits around %s', (_, script, expected) => expect(texts(script)).toEqual(expected));

test('keeps a SQL-standard function body whole', () => {
  const body = 'CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END';
  expect(texts(`${body}; SELECT 1`)).toEqual([body, 'SELECT 1']);
});

test('gives the rows of a COPY to their statement', () => {
  const [copy, next] = splitStatements("COPY t FROM stdin;\n1\tit's;\n\\.\nSELECT 1;");
  expect([copy.copyData, next.sql]).toEqual(["1\tit's;\n", 'SELECT 1']);
});

test('places an error after wide characters, and reads the statements around it', () => {
  const script = "SELECT '🙂'; SELECT 'é🙂',, 2; SELECT 3";
  const pieces = splitStatements(script);
  expect(pieces.map(({ tree }) => tree !== null)).toEqual([true, false, true]);
  expect(script.slice(pieces[1].error.offset)).toBe(', 2; SELECT 3');
});

test('an unclosed parenthesis does not swallow the statements after it', () => {
  expect(texts('SELECT count(* FROM t;\nSELECT 2;')).toEqual(['SELECT count(* FROM t', 'SELECT 2']);
});

test('the actions of a rule stay in their parentheses', () => {
  const rule = 'CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)';
  expect(texts(`${rule}; SELECT 3`)).toEqual([rule, 'SELECT 3']);
});

const anyText = fc.string({ unit: fc.constantFrom(...'ab ;\'"\\$-/*\né🙂'), minLength: 1, maxLength: 12 });

test('quoted names and values come back from the parser unchanged, at their places', () => {
  fc.assert(
    fc.property(anyText, anyText, (name, value) => {
      const sql = `SELECT ${quoteLiteral(value)}, ${quoteName(name)}`;
      const [ref] = findAll(parseOne(sql), 'ColumnRef');
      expect(literalText({ A_Const: findAll(parseOne(sql), 'A_Const')[0] })).toBe(value);
      expect([lastName(ref.fields), sql.slice(ref.location)]).toEqual([name, quoteName(name)]);
      expect(tokenize(sql).at(-1).start).toBe(ref.location);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('splitting agrees with the parser', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(anyText, anyText), { maxLength: 5 }), (parts) => {
      const script = parts.map(([name, value]) => `SELECT ${quoteLiteral(value)} AS ${quoteName(name)}`).join(';\n');
      expect(texts(script)).toEqual(parseAll(script).map(({ start, end }) => script.slice(start, end).trim()));
    }),
    { seed: 2, numRuns: 200 },
  );
});

test('edits apply in any order, and overlapping ones are refused', () => {
  const edits = [
    { start: 4, end: 5, text: 'Y' },
    { start: 0, end: 1, text: 'XX' },
  ];
  expect(applyEdits('a b c', edits)).toBe('XX b Y');
  expect(() => applyEdits('a b c', [...edits, { start: 3, end: 5, text: '' }])).toThrow('overlap');
});
