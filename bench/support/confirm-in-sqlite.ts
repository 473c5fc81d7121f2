import { execFileSync, spawnSync } from 'node:child_process';
import type { Rows } from '../../src/schemas/rows.js';
import type { PairCase } from './confirm-witness.js';

const LOADED = '-- loaded';

/** Confirms the witnesses of queries in the `sqlite3` shell, with foreign keys on. */
export function sqliteConfirmer() {
  return {
    version: `the sqlite3 shell ${execFileSync('sqlite3', ['--version'], { encoding: 'utf8' }).split(' ')[0]}`,
    async fault(pair: PairCase, { witness, kind }: Rows): Promise<string | null> {
      if (!witness) return 'there is no witness';
      const outcomes = [pair.baseline_sql, pair.draft_sql].map((sql) => {
        const input = `PRAGMA foreign_keys = ON;\n${pair.schema};\nBEGIN;\n${witness.sql}\nCOMMIT;\n.print ${LOADED}\n${sql};\n`;
        const { stdout, status } = spawnSync('sqlite3', ['-bail', '-quote'], { input, encoding: 'utf8' });
        if (!stdout.includes(LOADED)) return null;
        const lines = stdout
          .replace(/-?\d+\.\d+(e[+-]\d+)?/g, (text) => String(Number(Number(text).toPrecision(9))))
          .split('\n');
        return status === 0 ? String(kind === 'order' ? lines : lines.sort()) : 'error';
      });
      if (outcomes.includes(null)) return 'it fails to load';
      if (outcomes[0] === outcomes[1]) return 'it shows no difference';
      return outcomes.includes('error') === (kind === 'error') ? null : `it is not of the kind ${kind}`;
    },
    async stop(): Promise<void> {},
  };
}
