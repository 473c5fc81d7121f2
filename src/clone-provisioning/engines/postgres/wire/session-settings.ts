import type { Clone } from '../../../engine.js';

export const DEFAULT_SEARCH_PATH = '"$user", public';

/** The same text for the same value, on every engine. */
export const TEXT_SETTINGS = {
  client_encoding: 'UTF8',
  TimeZone: 'UTC',
  DateStyle: 'ISO, MDY',
  IntervalStyle: 'postgres',
  extra_float_digits: '1',
  bytea_output: 'hex',
  standard_conforming_strings: 'on',
};

/** A clone also has steady timing, and doesn't wait for a disk. */
export const CLONE_SETTINGS = {
  ...TEXT_SETTINGS,
  jit: 'off',
  max_parallel_workers_per_gather: '0',
  max_parallel_maintenance_workers: '0',
  synchronous_commit: 'off',
  statement_timeout: '0',
  idle_in_transaction_session_timeout: '0',
  client_min_messages: 'error',
};

/** Ends a template's build: drops an open transaction, and gives the `search_path` that clones start with. */
export async function finishBuild(clone: Clone): Promise<string> {
  await clone.query('ROLLBACK');
  const { rows } = await clone.query('SHOW search_path');
  return rows[0]?.[0] ?? DEFAULT_SEARCH_PATH;
}
