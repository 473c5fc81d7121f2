import { annotations, anyOf, functions, methods, type Ecosystem, type Library } from './library.js';

const WHERE = String.raw`(?:and|or)?[wW]here(?:Not|In|NotIn|Null|NotNull|Raw|Ref|Exists|NotExists|Between|I?Like|InIds)?`;
const JOINS = String.raw`(?:inner|left|right|full|cross)(?:Outer)?Join\w*`;
const CLAUSES = methods(`${WHERE} ${JOINS} (?:add)?[oO]rderBy(?:Raw)? having(?:Raw)? returning distinctOn`);
/** Lodash and D3 have methods of the same names. */
const BUILDER = new RegExp(`(?<!\\b(?:_|lodash|R|d3))${CLAUSES.source}`);
/** A filter that is written apart from its call, or handed to the application's own wrapper. */
const WHERE_OPTION = /\bwhere[:=]\{(?!\})/;
const RELATIONS = 'OneToOne OneToMany ManyToOne ManyToMany';

const prisma: Library = {
  name: 'Prisma',
  marks: /prisma|zenstack|\.(findUnique|findFirstOrThrow)\w*\(/i,
  calls: [
    /(?<!\bquery)\.\w+\.(find(Many|First|Unique)(OrThrow)?|(create|update|delete)Many(AndReturn)?)[(<]/,
    /\b(\w*[pP]risma\w*(\(\))?(\.client)?|db|tx|trx)\.\w+\.(create|update|upsert|delete|count|aggregate|groupBy)[(<]/,
    /\.\w+\.(create|update|upsert|delete|count|aggregate|groupBy)\(\{(where|data|by|_\w+)\b/,
    /\.\$(transaction|extends)\(/,
    /\bPrisma\.(validator\b|\w+(Input|Select|Include|Args)(\[["'\w]*\])?=)/,
    WHERE_OPTION,
  ],
};

const drizzle: Library = {
  name: 'Drizzle',
  marks: /drizzle-orm|\bpgTable\(|\.query\.\w+\.find(Many|First)\(/,
  calls: [
    /\.query\.\w+\.find(Many|First)\(/,
    /\b(db|tx|trx|database|drizzle\w*)(\(\))?\.(select(Distinct(On)?)?|insert|update|delete|\$count|\$?with|transaction)\(/,
    /\.(select\(\)|selectDistinct\(\))\.from\(|\.onConflictDo\w+\(/,
    BUILDER,
  ],
  looseCalls: [
    anyOf(
      /(?<![\w.])/,
      'eq ne gte? lte? inArray notInArray isNull isNotNull i?like notI?like between asc desc',
      /\(\w+(\.\w+)+[,)]/,
    ),
    functions('and or exists notExists'),
  ],
  models: [
    /\b(pg|mysql|sqlite)(Table|View|MaterializedView|Enum|Policy|Sequence)\(|\b(defineR|r)elations\(\w+,/,
    /(\b\w*[sS]chema\.table|\bcreateTable)\(["'`]\w+["'`],(\{|\(\w+\)=>\(\{)/,
  ],
};

const kysely: Library = {
  name: 'Kysely',
  marks: /kysely|\.(selectFrom|insertInto|updateTable|deleteFrom)\(/i,
  calls: [
    methods(String.raw`selectFrom insertInto updateTable deleteFrom mergeInto selectAll executeTakeFirst\w* \$if`),
    /\beb(\.\w+)*\(|\bjson(Array|Object)From\(/,
    BUILDER,
  ],
  looseCalls: [/\b\w*([qQ]uery|qb|[bB]uilder)\.(select|limit|offset|groupBy|set|values|execute)\(/],
  migrations: [/\.schema\.(create|alter|drop)(Table|Index|Type|View|Schema)\(/],
};

const objection: Library = {
  name: 'Objection',
  marks: /["']objection["']/,
  calls: [
    /\b[A-Z]\w*\.(query\(\w*\)|relatedQuery\()|\.\$(query|relatedQuery|fetchGraph)\(/,
    methods(String.raw`withGraph\w+ (?:insert|upsert)Graph\w* (?:patch|update|insert)AndFetch\w* joinRelated`),
  ],
  models: [/\bstatic (get )?(tableName|idColumn|relationMappings|modifiers)\b/],
};

const knex: Library = {
  name: 'Knex',
  marks: /\bknex\b/i,
  calls: [
    /\b(knex|trx|tx|db|database)(\.(knex|primary|replica\w*))?(\(\))?(<[\w<>[\],|]{1,80}>)?\((["'`{]|\w+(\.\w+)?\)\.)/,
    /\b(knex|trx|db)(\(\))?\.(select|from|table|insert|update|del|delete|count|with|batchInsert|transaction)[(<]/,
    BUILDER,
  ],
  looseCalls: [/\b\w*([qQ]uery|qb|[bB]uilder)\.(select|limit|offset|groupBy|first|modify|update|del|count|join)\(/],
  migrations: [/\.schema\.(withSchema|table|(create|alter|drop|rename)(Table|View|MaterializedView|Schema)\w*)\(/],
};

const sequelize: Library = {
  name: 'Sequelize',
  marks: /sequelize|\bqueryInterface\b/i,
  calls: [
    methods('findAll findOne findByPk findAndCountAll findOrCreate findCreateFind findOrBuild bulkCreate unscoped'),
    /\b(?<model>[A-Z]\w*)\.(create|update|destroy|upsert|count|sum|min|max|scope|restore|increment|decrement|find\w+)[(<]/,
    /\.(update|destroy|count|sum|upsert)\((\{[^]{0,400}?|\w+,)?\{?\bwhere\b/,
    WHERE_OPTION,
    /\b(models|db)\.[A-Z]\w*\.(create|update|destroy|upsert|count|scope)\(/,
    /\[Op\.\w+\]|\bsequelize\.transaction\(|\.\$(get|set|add|remove|count)\(["']/,
  ],
  looseCalls: [methods('save destroy reload increment decrement'), /\.update\(\{/, /\bWhereOptions(<\w+>)?(\[\])?=/],
  models: [
    /\bsequelize\.define[(<]|\b([A-Z]\w*|this|super)\.init\(\{[^]{0,400}?\b(DataTypes|Sequelize)\./,
    methods('hasMany hasOne belongsTo belongsToMany addScope'),
    annotations('Table Column Attribute HasMany HasOne BelongsTo BelongsToMany ForeignKey DefaultScope Scopes'),
  ],
  migrations: [/\bqueryInterface\.(?!sequelize\b)\w+\(/],
  modelFiles: /(?:^|\/)models\/(?:.*\/)?([\w-]+)(?:\.model)?\.[cm]?[jt]s$/,
};

const typeorm: Library = {
  name: 'TypeORM',
  marks: /typeorm/i,
  calls: [
    methods(String.raw`createQueryBuilder getRepository findOne(?:By)?(?:OrFail)? findBy findAndCount(?:By)?
      countBy existsBy softDelete softRemove get(?:Raw)?(?:Many|One)\w* (?:left|inner)JoinAnd\w+`),
    /\b\w*([rR]epo(sitory)?|[eE]ntityManager|\bmanager|\bem|trx)\.(find|save|insert|update|upsert|delete|remove|count|exists?|restore|increment|decrement|transaction)[(<]/,
    /\.(find|count|exists)\(\{(where|relations|select|order)\b/,
    WHERE_OPTION,
    BUILDER,
  ],
  looseCalls: [
    /\b\w*([qQ]uery|qb|[bB]uilder)\.(select|addSelect|take|skip|limit|offset|groupBy|setParameters?)\(/,
    /\bFind(Options\w+|(Many|One)Options)<\w+>(\[\])?=/,
  ],
  models: [annotations(String.raw`(?:View|Child)?Entity \w*Column JoinTable ${RELATIONS}`), /\bnew EntitySchema[(<]/],
  migrations: [/\bqueryRunner\.(create|drop|add|change|rename|clear)(?!Query)[A-Z]\w*\(/],
};

const mikroOrm: Library = {
  name: 'MikroORM',
  marks: /@mikro-orm\//,
  calls: [
    /\b(em|entityManager|\w*[rR]epo(sitory)?)(\.fork\(\))?\.(find\w*|count|persist\w*|remove\w*|flush|native\w+|insert\w*|upsert\w*|populate|qb|createQueryBuilder|transactional|setFilterParams|addFilter)[(<]/,
    BUILDER,
  ],
  looseCalls: [/\bFilterQuery<\w+>=/],
  models: [
    annotations(`Entity Embeddable Property PrimaryKey Filter ${RELATIONS}`),
    /\b(defineEntity|new EntitySchema)[(<]/,
  ],
};

const supabase: Library = {
  name: 'supabase-js',
  marks: /supabase|postgrest/i,
  calls: [
    /(?<!\bstorage)\.from(<\w+>)?\([^()]{1,80}\)\.(select|insert|update|upsert|delete)[(<]/,
    /\b(\w*[sS]upabase\w*|client|db)(\(\))?\.(from|rpc|schema)[(<]/,
    anyOf(/\./, 'eq neq gte? lte? i?like is in contains containedBy overlaps textSearch', /\(["'`][\w.>-]+["'`],/),
  ],
  looseCalls: [/\b\w*[qQ]uery\.(eq|or|not|filter|match|order|range|limit|single|maybeSingle)\(/, methods('rpc')],
};

export const javascript: Ecosystem = {
  manifests: /^(package|deno)\.json$/,
  libraries: [prisma, drizzle, kysely, objection, mikroOrm, typeorm, sequelize, knex, supabase],
};

export const prismaSchema: Ecosystem = {
  manifests: null,
  libraries: [{ name: 'Prisma', marks: /\{/, models: [/\b(model|view|enum) \w+\{/] }],
};
