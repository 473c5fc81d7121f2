import { tryParse, type Node } from '../../sql/parse.js';
import type { Piece } from '../../sql/split.js';
import type { Clone, Limits } from '../engine.js';

/**
 * Runs one statement of a user's script unprivileged, or throws a SqlError.
 * What only concerns the server, such as CREATE ROLE, is passed over, and the result is then false.
 */
export async function runScriptStatement(
  clone: Clone,
  piece: Pick<Piece, 'sql' | 'copyData'> & { tree?: Node | null },
  limits?: Limits,
): Promise<boolean> {
  if (piece.copyData !== undefined) {
    await clone.copyIn(piece.sql, [piece.copyData], limits);
    return true;
  }
  const adapted = await clone.dialect.adapt?.(clone, piece.sql, piece.tree ?? tryParse(piece.sql));
  const { sql, extensions } = adapted ?? { sql: piece.sql, extensions: [] };
  for (const extension of extensions) {
    const error = await extension.provide();
    if (error) throw error;
  }
  if (sql !== null) await clone.query(sql, undefined, { maxRows: 0, ...limits });
  return sql !== null || extensions.length > 0;
}
