import type { Shell } from '../shell.js';
import { sqliteShell } from './sqlite/shell.js';

const psql: Shell = {
  opening: () => ['BEGIN;', "SET LOCAL timezone = 'UTC';"],
  run: (name, sql, literals) => [
    `PREPARE ${name} AS ${sql};`,
    `EXECUTE ${name} (${literals.join(', ')});`,
    `DEALLOCATE ${name};`,
  ],
};

export function shellOf(dialect: string | undefined): Shell {
  return dialect === 'sqlite' ? sqliteShell : psql;
}
