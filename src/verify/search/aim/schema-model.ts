import { columnsIn } from '../../../clone-provisioning/data/generate/mentions.js';
import { foreignKeysOf, partitionsOf, rootOf } from '../../../clone-provisioning/data/loading/table-order.js';
import { tableByKey, type Catalog, type Column, type ForeignKey, type Table } from '../../../sql/catalog.js';
import { isStored, triggerBodies } from '../../../sql/reach.js';
import { tokensOf } from '../../../sql/words.js';
import type { Field, Key, Link, TableModel, ValueType } from '../model/model.js';
import { foldName } from '../../../sql/syntax.js';

const TENANT_KEY =
  /^(tenant|org|organi[sz]ation|workspace|company|account|team|project|site|shop|store|instance|user|owner|customer)_?(id|key|uuid)$/i;
/** A default that gives one value each time: a literal, perhaps cast, or the transaction's clock. */
const STEADY_DEFAULT = /^(('([^']|'')*'|-?[\d.]+|true|false|NULL|ARRAY\[\])(::[\w ."[\]]+)?|now\(\)|CURRENT_\w+)$/i;

/** `entries` are as in the config: `tenant_id`, `orders.tenant_id` or `shop.orders.tenant_id`. */
export function isProtected(entries: string[], tableKey: string, column: string): boolean {
  const tables = [tableKey, `public.${tableKey}`, tableKey.split('.').at(-1)];
  return entries
    .map(foldName)
    .some((entry) => entry === column || tables.some((table) => entry === `${table}.${column}`));
}

export function hasSteadyDefault({ default: fallback, identity }: Column): boolean {
  return identity === null && (fallback === null || STEADY_DEFAULT.test(fallback));
}

/** Makes two fields draw on the same values. */
export function joinPools(a: Field, b: Field): void {
  const [kept, gone] = [a.pool, b.pool];
  if (kept === gone) return;
  kept.hints.push(...gone.hints.filter((hint) => !kept.hints.includes(hint)));
  kept.fields.push(...gone.fields);
  for (const field of gone.fields) field.pool = kept;
}

function leavesOf(table: Table, catalog: Catalog): Table[] {
  return partitionsOf(table, catalog).filter(({ kind }) => kind !== 'partitioned');
}

/** Where partitions differ in their constraints, it matters which one a row falls in. */
function varyPartition({ table, fields }: TableModel): void {
  const words = tokensOf([table.partitionKey ?? '']);
  for (const field of fields) field.used ||= words.includes(field.name);
}

/** Every CHECK that a new row must meet, the bounds of the partitions included. */
export function checksOf(table: Table, catalog: Catalog): string[] {
  const bounds = leavesOf(table, catalog).map(({ partitionOf }) => partitionOf?.constraint ?? 'true');
  const isBounded = bounds.length > 0 && !bounds.some((bound) => bound.includes('satisfies_hash_partition'));
  return [...table.checks.map(({ expression }) => expression), ...(isBounded ? [bounds.join(' OR ')] : [])];
}

/** The conditions of partial unique indexes: a row that fails one may repeat its key. */
export function indexPredicates({ indexes }: Table): string[] {
  return indexes.flatMap(({ unique, exclusion, predicate }) => ((unique || exclusion) && predicate ? [predicate] : []));
}

/** The tables that the search fills: those asked for, and the parents that their rows need. */
export class SchemaModel {
  readonly tables: TableModel[] = [];
  readonly fields: Field[] = [];

  constructor(
    private readonly catalog: Catalog,
    /** Whether the statements may read a column. */
    private readonly reads: (table: Table, column: string) => boolean,
    private readonly protectedColumns: string[],
  ) {}

  newField(name: string, type: ValueType, index: number, column: Column | null): Field {
    const field: Field = {
      id: this.fields.length,
      name,
      type,
      index,
      column,
      nullable: !column?.notNull,
      used: !column,
      required: !column || (column.notNull && column.default === null) || !hasSteadyDefault(column),
      pool: { hints: [], fields: [] },
      values: [],
      rare: new Set(),
      favoured: [],
      kinds: new Map(),
    };
    field.pool.fields.push(field);
    this.fields.push(field);
    return field;
  }

  /** The table that holds these rows now, which a later catalog may describe otherwise. */
  stored({ key }: Table): Table | undefined {
    const table = tableByKey(this.catalog, key);
    return table && isStored(table) ? table : undefined;
  }

  /** The model of a table that the statements name. A partition is filled through its parent. */
  named(table: Table): TableModel {
    const model = this.add(rootOf(table, this.catalog));
    if (model.isNamed) return model;
    model.isNamed = true;
    const read = model.table.columns.filter(({ name }) => this.reads(table, name));
    const inputs = [
      ...read.flatMap(({ name, generated }) => (generated ? columnsIn(generated) : [name])),
      ...indexPredicates(table).flatMap(columnsIn),
    ];
    for (const field of model.fields) field.used ||= inputs.includes(field.name);
    this.link(model);
    return model;
  }

  private add(table: Table): TableModel {
    const known = this.tables.find((model) => model.table === table);
    if (known) return known;
    const stored = table.columns.filter(({ generated }) => generated === null);
    const fields = stored.map((column, i) => this.newField(column.name, column, i, column));
    const model: TableModel = {
      table,
      fields,
      keys: [],
      links: [],
      checks: [],
      seeded: [],
      isNamed: false,
    };
    this.tables.push(model);
    const inTriggers = new Set(tokensOf(triggerBodies(table, this.catalog)));
    const inChecks = checksOf(table, this.catalog).flatMap(columnsIn);
    for (const field of fields) {
      field.used = inTriggers.has(field.name);
      field.required ||= inChecks.includes(field.name);
    }
    model.keys = this.keysOf(model);
    this.link(model);
    return model;
  }

  private keysOf(model: TableModel): Key[] {
    const { table, fields } = model;
    const indexes = [table, ...partitionsOf(table, this.catalog)].flatMap((one) => one.indexes);
    const keys = new Map<string, Key>();
    for (const index of indexes.filter(({ unique, exclusion }) => unique || exclusion)) {
      const direct = index.expressions.flatMap((expression, i) => index.columns[i] ?? columnsIn(expression));
      const names = direct.flatMap((name) => {
        const generated = table.columns.find((column) => column.name === name)?.generated;
        return generated ? columnsIn(generated) : [name];
      });
      const own = fields.filter(({ name }) => names.includes(name));
      const isLocal =
        !table.indexes.some((one) => one.unique && one.expressions.join() === index.expressions.join()) &&
        !table.indexes.includes(index);
      if (isLocal) varyPartition(model);
      const isSoft = isLocal || index.predicate !== null || index.exclusion || index.columns.includes(null);
      for (const field of own)
        field.required ||= !field.nullable || field.column?.default !== null || index.nullsNotDistinct;
      if (own.length)
        keys.set(`${names.join()} ${isSoft}`, {
          fields: own,
          isSoft,
          nullsCollide: index.nullsNotDistinct,
        });
    }
    return [...keys.values()];
  }

  /** Adds the links that matter: the parent of an optional key that nothing reads is left out. */
  private link(model: TableModel): void {
    for (const key of foreignKeysOf(model.table, this.catalog)) {
      const fields = key.columns.flatMap((name) => model.fields.filter((field) => field.name === name));
      const isKnown = model.links.some(
        (link) => link.parent.table.key === key.parent && link.fields.every((one, i) => one === fields[i]),
      );
      const matters = fields.every((one) => one.used || one.required || !one.nullable || one.column?.default !== null);
      const parent = tableByKey(this.catalog, key.parent);
      if (!isKnown && matters && parent && fields.length === key.columns.length)
        this.addLink(model, fields, key, parent);
    }
  }

  private addLink(model: TableModel, fields: Field[], key: ForeignKey, parentTable: Table): void {
    const parent = this.add(rootOf(parentTable, this.catalog));
    const parentFields = key.parentColumns.flatMap((name) => parent.fields.filter((field) => field.name === name));
    if (parentFields.length !== fields.length) return;
    const has = ({ foreignKeys }: Table): boolean =>
      foreignKeys.some((one) => one.parent === key.parent && one.columns.join() === key.columns.join());
    const isPartial = !leavesOf(model.table, this.catalog).every(has);
    const link: Link = { fields, parent, parentFields, isPartial, tenants: [] };
    if (isPartial) varyPartition(model);
    model.links.push(link);
    fields.forEach((field, i) => {
      field.required ||= field.column?.default !== null;
      joinPools(field, parentFields[i] as Field);
    });
    for (const field of model.fields.filter(
      (one) => !fields.includes(one) && this.isTenantKey(model.table, one.name),
    )) {
      const twin = parent.fields.find(({ name, type }) => name === field.name && type.baseType === field.type.baseType);
      const isOwnKey = model.keys.some((own) => own.fields.length === 1 && own.fields[0] === field);
      if (!twin || parentFields.includes(twin) || isOwnKey) continue;
      link.tenants.push([field, twin]);
      joinPools(field, twin);
    }
  }

  private isTenantKey(table: Table, name: string): boolean {
    return TENANT_KEY.test(name) || isProtected(this.protectedColumns, table.key, name);
  }
}
