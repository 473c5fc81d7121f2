import { expect, test } from '@jest/globals';
import { readErrorKind } from '../../../../src/sql/dialects/postgres/read-error.js';

test.each([
  ['42P01', 'parserOpenTable', 'Relation »app.lost« existiert nicht', 'missing_table', 'app.lost'],
  ['42P01', 'parserOpenTable', "la relation « lost » n'existe pas", 'missing_table', 'lost'],
  ['42703', 'errorMissingColumn', 'no existe la columna «extra»', 'missing_column', 'extra'],
  ['42703', 'errorMissingColumn', 'Spalte x.extra existiert nicht', 'missing_column', 'x.extra'],
  ['42883', 'ParseFuncOrColumn', 'функция st_area(text) не существует', 'missing_function', 'st_area'],
  ['42883', 'op_error', 'Operator existiert nicht: text <-> text', 'missing_operator', '<->'],
  ['42704', 'get_role_oid', 'Rolle »reader« existiert nicht', 'unavailable', undefined],
])('%s from %s is read in any language: %s', (code, routine, message, kind, missing) => {
  expect(readErrorKind(code, routine, message)).toEqual({ kind, missing });
});
