import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Engine } from '../../../src/clone-provisioning/engine.js';
import { openTestEngine } from '../../support/engines.js';

const SCHEMA = `
  CREATE TABLE owners (id int PRIMARY KEY);
  CREATE TABLE pets (id int PRIMARY KEY, name text NOT NULL CHECK (name <> ''), owner int REFERENCES owners (id));
  INSERT INTO pets VALUES (1, 'Rex', NULL)`;

/** A statement, its kind of error, and the name that is missing. */
const EVERYWHERE = [
  ['SELEC 1', 'syntax'],
  ['SELECT * FROM lost', 'missing_table', 'lost'],
  ['SELECT lost FROM pets', 'missing_column', 'lost'],
  ['INSERT INTO pets (lost) VALUES (1)', 'missing_column', 'lost'],
  ['CREATE TABLE lost.t (id int)', 'missing_schema', 'lost'],
  ['CREATE TABLE pets (id int)', 'already_exists'],
  ['INSERT INTO pets VALUES (2, NULL, NULL)', 'not_null'],
  ["INSERT INTO pets VALUES (1, 'a', NULL)", 'unique'],
  ["INSERT INTO pets VALUES (2, '', NULL)", 'check'],
  ["INSERT INTO pets VALUES (2, 'a', 9)", 'foreign_key'],
];
const WITH_TYPES = [
  ['SELECT lost(1)', 'missing_function', 'lost'],
  ['SELECT 1::lost', 'missing_object', 'lost'],
  ['SELECT name::int FROM pets', 'conversion'],
];
const ON_SQLITE = [
  ['SELECT p.Lost FROM pets p', 'missing_column', 'p.lost'],
  ['SELECT now()', 'missing_function', 'now'],
  ['SELECT added_by_the_application(1)', 'unavailable'],
  ['CREATE VIRTUAL TABLE v USING vec0 (a)', 'unavailable'],
  ['DELETE FROM pets LIMIT 1', 'unavailable'],
  ["INSERT INTO pets VALUES (2, 'a', NULL) ON CONFLICT (name) DO NOTHING", 'missing_unique_key'],
  ['ALTER TABLE pets ADD age int NOT NULL', 'not_null'],
  ["SELECT json('{')", 'data'],
  ['BEGIN; VACUUM', 'needs_own_transaction'],
];
const ON_POSTGRES = [
  ['SELECT p.lost FROM pets p', 'missing_column', 'p.lost'],
  ['SELECT q.id FROM pets p', 'missing_table'],
  ['ALTER TABLE pets DROP COLUMN lost', 'missing_column', 'lost'],
  ['SELECT name <-> name FROM pets', 'missing_operator', '<->'],
  ["INSERT INTO pets VALUES (2, 'a') ON CONFLICT (name) DO NOTHING", 'missing_unique_key'],
  ["CREATE TYPE mood AS ENUM ('ok'); SELECT 'sad'::mood", 'conversion', 'mood'],
  ['CREATE INDEX ON pets USING gist (name)', 'missing_object', 'gist'],
  ['DO $$ DECLARE r record; BEGIN SELECT * INTO r FROM pets; PERFORM r.lost; END $$', 'missing_column', 'lost'],
  ['DO $$ DECLARE r record; BEGIN SELECT * INTO r FROM pets; r.lost := 1; END $$', 'missing_column', 'lost'],
  ['GRANT SELECT ON pets TO lost', 'unavailable'],
  ['SET ROLE lost', 'unavailable'],
  ['CREATE EXTENSION lost', 'unavailable'],
  ["CREATE FUNCTION f() RETURNS int LANGUAGE lost AS ''", 'unavailable'],
  ["DO LANGUAGE lost ''", 'unavailable'],
  ['CREATE TABLE t (id int) TABLESPACE lost', 'unavailable'],
  ["SELECT pg_read_file('x')", 'permission'],
];

describe.each(['postgres', 'pglite', 'duckdb', 'sqlite'] as const)('%s', (name) => {
  let engine: Engine;
  beforeAll(async () => void (engine = await openTestEngine(name)));
  afterAll(() => engine.close());

  test('gives each error its kind, and names what is missing', () =>
    engine.withClone(null, async (clone) => {
      const cases = [
        ...EVERYWHERE,
        ...({ duckdb: WITH_TYPES, sqlite: ON_SQLITE }[name as string] ?? [...WITH_TYPES, ...ON_POSTGRES]),
      ];
      const [, ...errors]: any[] = await clone.batch([[SCHEMA], ...cases].map(([sql]) => ({ sql: sql! })));
      expect(errors.map(({ kind, fields }, i) => [cases[i]![0], kind, fields?.missing ?? []].flat())).toEqual(cases);
    }));
});
