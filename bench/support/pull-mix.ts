import type { GitHubStandIn } from '../../test/support/github-stand-in/server.js';
import { BROKEN_QUERY, SHOP, SIMPLER_JOIN } from '../../test/support/shop.js';

const KINDS = [
  { edits: SIMPLER_JOIN, title: 'perf: simpler join', conclusion: 'failure', says: 'rows_differ' },
  { edits: BROKEN_QUERY, title: 'List emails', conclusion: 'failure', says: 'query_fails' },
  {
    edits: { 'db/migrations/002_note.sql': 'ALTER TABLE orders ADD COLUMN note text;\n' },
    title: 'Add a note',
    conclusion: 'success',
    says: '002_note.sql',
  },
  {
    edits: { 'queries/order.sql': '-- name: Order :one\nSELECT total FROM orders WHERE id = $1;\n' },
    title: 'Read one order',
    conclusion: 'success',
    says: 'queries/order.sql',
  },
];

/** Pull requests that all change SQL, a quarter of each kind, with the verdict that each should get. */
export function openPulls(github: GitHubStandIn, count: number, installations: number) {
  const repos = Array.from({ length: installations }, (_, i) => github.repository(SHOP, { installation: i + 1 }));
  return Array.from({ length: count }, (_, i) => {
    const { edits, title, conclusion, says } = KINDS[i % KINDS.length]!;
    return Object.assign(repos[i % installations]!.openPull(edits, { title }), { conclusion, says });
  });
}
