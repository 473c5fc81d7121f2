import { parse } from 'csv-parse/sync';
import { messageOf } from '../../schemas/user-error.js';
import { nameInCall, type Fixture, type UnitTest } from './project.js';
import { map, maps, type Yaml } from './yaml.js';

function cellOf(value: unknown): string | null {
  if (value === null) return null;
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

function fixtureOf({ rows, format, fixture }: Yaml): Fixture {
  if (fixture && !rows) throw new Error('its rows are in a file of their own, which is read only with --compile');
  if (format === 'sql') return String(rows);
  const records = typeof rows === 'string' ? parse(rows.trim(), { columns: true, trim: true }) : rows;
  return maps(records).map((row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, format === 'csv' && value === '' ? null : cellOf(value)]),
    ),
  );
}

/** A unit test has the same shape in YAML and in the manifest. */
export function unitTest(written: Yaml, file: string): UnitTest {
  const test = { name: String(written.name), file, model: String(written.model), given: new Map(), expected: [] };
  const { macros, vars, env_vars } = map(written.overrides);
  const overrides = Object.entries({ ...map(macros), ...map(vars), ...map(env_vars) });
  try {
    if (overrides.some(([name, value]) => name !== 'is_incremental' || value))
      throw new Error('it overrides a macro or a variable');
    const given = new Map(maps(written.given).map((one) => [nameInCall(one.input), fixtureOf(one)]));
    return { ...test, given, expected: fixtureOf(map(written.expect)), unsupported: null };
  } catch (error) {
    return { ...test, unsupported: messageOf(error) };
  }
}
