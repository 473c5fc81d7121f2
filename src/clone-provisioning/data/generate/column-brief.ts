import type { Column } from '../../../sql/catalog.js';
import type { SqlDialect } from '../../../sql/dialect.js';
import type { Draw } from './dice.js';
import type { Mention } from './mentions.js';

/**
 * What a trigger wants can't be read from the catalog. When it refuses every row the next style is tried. All but the
 * first leave out what the table does not require, and spell text in another way.
 */
export const STYLES = ['usual', 'other words', 'dotted numbers', 'digits'] as const;
export type Style = (typeof STYLES)[number];

/** All that decides one column's values. */
export interface ColumnBrief {
  column: Column;
  dialect: SqlDialect;
  seed: number;
  style: Style;
  /** Draws that are this column's own, and draws that it shares with the rest of the row. */
  draw: Draw;
  rowDraw: Draw;
  rows: number;
  /** For a column that keeps a key unique: SQL for the number, from 1, of its value. */
  uniqueIndex: string | null;
  /** What CHECKs and partition bounds say of it. */
  rules: Mention[];
  /** What the statements under review look for in it. */
  aims: Mention[];
}

/** Ways to make a column's values as SQL, best first. The engine picks the first that the column's CHECKs pass. */
export type Recipes = (brief: ColumnBrief) => string[];

const FEW_VALUES =
  /(^|_)(status|state|type|kind|role|category|level|tier|plan|mode|stage|priority|currency|locale|language|lang|gender|channel|source|visibility|method|provider|region|country)(_code)?$|(flag|status|mode|segment|priority)$/;

/** Such as `created_at` for `createdAt`. */
export function plainName({ name }: Column): string {
  return name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();
}

export function hasFewValues(column: Column): boolean {
  return FEW_VALUES.test(plainName(column));
}

export function isReference(column: Column): boolean {
  return /(^|_)(id|uuid|by|no|number|ref)$|key$/.test(plainName(column));
}

/** SQL for the number, from 1, of a row's value. A reference has many values, a status few. */
export function valueIndex({ column, uniqueIndex, draw, rows }: ColumnBrief, label = 'value'): string {
  if (uniqueIndex) return uniqueIndex;
  const count = hasFewValues(column) ? 5 : Math.ceil(rows / (isReference(column) ? 8 : 2));
  return `(1 + ${draw(label, Math.max(count, 3))})`;
}
