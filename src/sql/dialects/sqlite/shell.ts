import type { Shell } from '../../shell.js';

export const sqliteShell: Shell = {
  opening: (migration) => [
    '.parameter init',
    // The pragma does nothing once the transaction is open.
    `PRAGMA foreign_keys = ${migration.some((sql) => /^pragma .*foreign_keys = off$/i.test(sql)) ? 'OFF' : 'ON'};`,
    'BEGIN;',
  ],
  run: (_name, sql, literals) => [
    `REPLACE INTO temp.sqlite_parameters VALUES ${literals.map((value, i) => `('$${i + 1}', ${value})`).join(', ')};`,
    `${sql};`,
  ],
};
