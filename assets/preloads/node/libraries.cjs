// What to wrap in each library. One that is not here gets the lines that the stack shows when `pg` is called.
const { tagNow, trackBuilder, trackCalls, trackStart, underSiteNow, wrapMethods } = require('./call-sites.cjs');

const TAGGED = '\n/*querydoc:';
/** `pg` refuses a second text for a name, so a named statement keeps the tag of its first call. */
const namedTags = new Map();

function tagQueries(Class) {
  const wrap = (query) =>
    function tagged(config, ...rest) {
      const text = typeof config === 'string' ? config : (config?.text ?? config?.cursor?.text);
      if (typeof text !== 'string' || text.includes(TAGGED)) return query.call(this, config, ...rest);
      if (config.name && !namedTags.has(config.name)) namedTags.set(config.name, tagNow(tagged));
      const sql = text + (namedTags.get(config.name) ?? tagNow(tagged));
      if (typeof config === 'string') return query.call(this, sql, ...rest);
      // A cursor or a stream is answered on the object itself.
      if (config.submit) (config.cursor ?? config).text = sql;
      return query.call(
        this,
        config.submit ? config : Object.create(config, { text: { value: sql, enumerable: true } }),
        ...rest,
      );
    };
  wrapMethods(Class.prototype, wrap, ['query']);
}

/** The `postgres` package sends a query when it is first awaited. */
function tagPostgresJs({ Query }) {
  const wrap = (handle) =>
    function tagged() {
      if (!this.executed) this.strings = [...this.strings.slice(0, -1), this.strings.at(-1) + tagNow(tagged)];
      return handle.call(this);
    };
  wrapMethods(Query.prototype, wrap, ['handle']);
}

/** A generated client may have a copy of its own, outside `node_modules`. */
function prismaRuntime(runtime) {
  if (!runtime.getPrismaClient) return undefined;
  const getPrismaClient = (config) =>
    class PrismaClient extends runtime.getPrismaClient(config) {
      constructor(...args) {
        super(...args);
        const create = this._createPrismaPromise;
        this._createPrismaPromise = function tracked(send, ...rest) {
          return create(underSiteNow(send, tracked), ...rest);
        };
      }
    };
  runtime = { ...runtime };
  return { ...runtime, getPrismaClient };
}

const prototypesIn = (exported) =>
  (typeof exported === 'function' ? [exported] : Object.values(exported))
    .filter((value) => typeof value === 'function' && /^class\b/.test(value))
    .map(({ prototype }) => prototype);
const methodsLike = (holder, pattern) => Object.getOwnPropertyNames(holder).filter((name) => pattern.test(name));
const builders = (senders) => (exported) => prototypesIn(exported).forEach((one) => trackBuilder(one, senders));
const calls = (pattern) => (exported) =>
  prototypesIn(exported).forEach((one) => trackCalls(one, methodsLike(one, pattern)));
const starts = (pattern) => (exported) =>
  prototypesIn(exported).forEach((one) => trackStart(one, methodsLike(one, pattern)));

const AWAITED = /^(then|catch|finally|execute\w*|stream|pipe|asCallback)$/;
const TYPEORM_SENDERS =
  /^(execute|stream|get(One|OneOrFail|Many|ManyAndCount|Count|Exists|RawOne|RawMany|RawAndEntities))$/;
const SEQUELIZE_CALLS =
  /^(find(All|One|ByPk|AndCountAll|Or\w+)|count|aggregate|max|min|sum|create|bulkCreate|upsert|update|destroy|restore|truncate|increment|decrement|save|reload|sync)$/;

/** By the end of a file's path. A patch changes the exports, or gives others. */
const PATCHES = [
  [/\/pg\/lib\/client\.js$|\/pg-pool\/index\.js$/, tagQueries],
  [/\/postgres\/(cjs\/)?src\/query\.js$/, tagPostgresJs],
  [/\/knex\/lib\/client\.js$/, starts(/^(queryBuilder|schemaBuilder|raw)$/)],
  [/\/knex\/lib\/(query\/querybuilder|schema\/builder|raw)\.js$/, builders(AWAITED)],
  [/\/objection\/lib\/queryBuilder\/QueryBuilder(Base)?\.js$/, builders(AWAITED)],
  [/\/drizzle-orm\/pg-core\/db\.c?js$/, starts(/^(select\w*|insert|update|delete|execute)$/)],
  [/\/drizzle-orm\/pg-core\/query-builders\/(select|insert|update|delete|query|count|raw)\.c?js$/, builders(AWAITED)],
  [/\/drizzle-orm\/query-promise\.c?js$/, builders(AWAITED)],
  [
    /\/kysely\/dist\/(\w+\/)?(query-builder\/(select|insert|update|delete|merge)-query|raw-builder\/raw|schema\/[\w-]+)-builder\.js$/,
    builders(AWAITED),
  ],
  [/\/runtime\/(client|library)\.m?js$/, prismaRuntime],
  [/\/typeorm\/query-builder\/\w*QueryBuilder\.js$/, builders(TYPEORM_SENDERS)],
  [
    /\/typeorm\/entity-manager\/EntityManager\.js$/,
    calls(
      /^(find|count|exists|save|remove|soft|recover|restore|insert|update|upsert|delete|increment|decrement|sum|average|minimum|maximum|query|clear)/,
    ),
  ],
  [/\/typeorm\/data-source\/DataSource\.js$/, calls(/^query$/)],
  [
    /\/typeorm\/driver\/postgres\/PostgresQueryRunner\.js$/,
    calls(/^(query$|(create|drop|add|change|rename|update|clear)(?!.*Sql$))/),
  ],
  [
    /\/sequelize\/lib\/model\.js$/,
    (Model) => [Model, Model.prototype].forEach((one) => trackCalls(one, methodsLike(one, SEQUELIZE_CALLS))),
  ],
  [/\/sequelize\/lib\/sequelize\.js$/, calls(/^(query|sync)$/)],
  [
    /\/sequelize\/lib\/dialects\/(abstract|postgres)\/query-interface\.js$/,
    calls(/^(create|drop|add|remove|change|rename|bulk)/),
  ],
];

const LIBRARY =
  /\/node_modules\/(pg|pg-pool|postgres|knex|objection|drizzle-orm|kysely|typeorm|sequelize)\/|\/runtime\//;

exports.patchFor = (file) => (LIBRARY.test(file) ? PATCHES.find(([pattern]) => pattern.test(file))?.[1] : undefined);
