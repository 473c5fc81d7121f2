/** A committed file in which an ORM describes tables. */
export interface Model {
  /** Such as `schema.prisma`, for messages. */
  name: string;
  file: string;
  tables: ModelTable[];
  enums: ModelEnum[];
  /** The newest migration that it holds, where its tool writes it anew after each. */
  version?: string;
}

interface Placed {
  name: string;
  file: string;
  line: number;
}

export interface ModelTable extends Placed {
  schema?: string;
  columns: ModelColumn[];
}

export interface ModelColumn extends Placed {
  /** Left out where the model does not say. */
  notNull?: boolean;
  /** Its type in the model's words, and the short names of the database's types that fit it. */
  type?: { name: string; fits?: string[] };
}

export interface ModelEnum extends Placed {
  values: string[];
}
