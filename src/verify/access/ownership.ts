import { tableByKey, type Catalog, type Column, type Table } from '../../sql/catalog.js';
import { tokensOf } from '../../sql/words.js';
import { isProtected } from '../search/aim/schema-model.js';
import type { Revision } from './revision.js';
import { readsIdentity, textOf } from './rules.js';

const OWNER_NAME =
  /(^|_)((tenant|org|organi[sz]ation|workspace|company|account|team|user|owner|author|creator|customer|member|profile)_?(id|uuid)|tenant|owner|(created|owned)_?by)$/i;
const KEY_NAME = /(^id|_id|[a-z]Id|_key|_uuid|email|user_?name)$/;
/** A table with a row for each person who can sign in. */
export const PEOPLE = /(^|_)(users?|profiles?)$/i;

const primaryKey = ({ indexes }: Table): (string | null)[] => indexes.find(({ primary }) => primary)?.columns ?? [];

export function isKeyLike(table: Table, { name, baseType }: Column): boolean {
  return baseType === 'uuid' || KEY_NAME.test(name) || table.foreignKeys.some(({ columns }) => columns.includes(name));
}

/** Which columns say whose a row is. A row with a value in none of them belongs to nobody. */
export class Ownership {
  private readonly known = new Map<string, string[]>();
  private readonly guarding = new Map<string, string[]>();

  constructor(
    private readonly catalog: Catalog,
    private readonly sides: Revision[],
    private readonly protectedColumns: string[],
  ) {}

  isProtected({ key, columns }: Table): boolean {
    return columns.some(({ name }) => isProtected(this.protectedColumns, key, name));
  }

  /** Whether its rows say themselves whose they are, and not only through a parent. */
  namesAnOwner(table: Table): boolean {
    return table.columns.some((column) => this.namesOwner(table, column));
  }

  columnsOf(table: Table): string[] {
    const known = this.known.get(table.key);
    if (known) return known;
    const named = table.columns.filter((column) => this.namesOwner(table, column)).map(({ name }) => name);
    // Set first, so that a circle of foreign keys ends.
    this.known.set(table.key, named);
    const isOwned = (key: string): boolean => {
      const parent = tableByKey(this.catalog, key);
      return parent !== undefined && key !== table.key && this.columnsOf(parent).length > 0;
    };
    const inherited = table.foreignKeys.flatMap(({ parent, columns }) => (isOwned(parent) ? columns : []));
    const own =
      PEOPLE.test(table.name) || this.isOwnerItself(table) ? primaryKey(table).flatMap((name) => name ?? []) : [];
    const all = [...new Set([...named, ...inherited, ...own])];
    this.known.set(table.key, all);
    return all;
  }

  /** Such as `teams`, when other rows say by a `team_id` whose they are. */
  private isOwnerItself({ key }: Table): boolean {
    return this.catalog.tables.some((child) =>
      child.foreignKeys.some(({ parent, columns }) => parent === key && columns.some((name) => OWNER_NAME.test(name))),
    );
  }

  private namesOwner(table: Table, column: Column): boolean {
    const { name } = column;
    if (OWNER_NAME.test(name) || isProtected(this.protectedColumns, table.key, name)) return true;
    // A bucket is a place, not an owner.
    if (!isKeyLike(table, column) || name === 'bucket_id') return false;
    const peers = primaryKey(table).join() === name || !name.endsWith('_id') ? [table] : this.catalog.tables;
    return peers.some(
      (peer) => peer.columns.some((one) => one.name === name) && this.wordsGuarding(peer).includes(name),
    );
  }

  /** The words of a table's policies that ask who the caller is. */
  private wordsGuarding({ key, name }: Table): string[] {
    const words =
      this.guarding.get(key) ??
      this.sides.flatMap((side) => {
        const texts = side.find({ kind: 'relation', key })?.policies.map(textOf) ?? [];
        const tokens = tokensOf(texts.filter((text) => readsIdentity(side, text)));
        return tokens.filter((_, at) => tokens[at - 1] !== '.' || tokens[at - 2] === name);
      });
    this.guarding.set(key, words);
    return words;
  }
}
