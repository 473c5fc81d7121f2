import { type Catalog, type Table } from '../../sql/catalog.js';
import { plainLexemes } from '../../sql/fingerprint.js';
import type { Node } from '../../sql/parse.js';
import { tablesOf, throughViews } from '../../sql/tables.js';
import { callsIn, throughBodies } from '../statement/determinism.js';

/** The bodies of these functions, and of those that they call. */
export function bodiesOf(calls: string[], catalog: Catalog): string[] {
  return throughBodies(calls, catalog).flatMap((name) => catalog.functions[name]?.body ?? []);
}

export function wordsOf(texts: string[]): string[] {
  return texts.flatMap(plainLexemes).map((word) => word.replaceAll('"', ''));
}

/** The tables that texts we have no tree for may use: any whose name appears in them. */
export function tablesNamedIn(texts: string[], catalog: Catalog): Table[] {
  const words = new Set(wordsOf(texts));
  return catalog.tables.filter(({ name }) => words.has(name));
}

/** Every table and view that a statement may read, through views and functions. */
export function tablesReached(tree: Node, catalog: Catalog): Table[] {
  const inBodies = tablesNamedIn(bodiesOf(callsIn(tree, catalog), catalog), catalog);
  return throughViews([...tablesOf(tree, catalog), ...inBodies.map(({ key }) => key)], catalog);
}

export function isStored({ kind }: Table): boolean {
  return kind === 'table' || kind === 'partitioned';
}
