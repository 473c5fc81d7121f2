import { anyOf, functions, methods, type Ecosystem, type Library } from './library.js';

const django: Library = {
  name: 'Django',
  marks: /\bdjango\b|\.objects\.(filter|get|all|create|exclude)\(/i,
  calls: [
    /\.(\w*objects\w*|_default_manager|_base_manager)(\.\w+\(|[,)]|$)|\.\w+_set\.\w+\(/,
    methods(String.raw`select_related prefetch_related select_for_update values_list annotate aggregate order_by
      a?get_or_create a?update_or_create a?bulk_create a?bulk_update in_bulk refresh_from_db get_queryset`),
    /(?<!\bregister)\.a?(filter|exclude)\((\w+=|\*|~?Q\(|\w+\))|\.(all|first|last|count|distinct)\(\)/,
    /\b(qs|\w*queryset|\w+_qs)\.\w+\(|\btransaction\.atomic\b|\.save\(update_fields/,
    functions('get_object_or_404 get_list_or_404 Q F Prefetch Subquery OuterRef Exists'),
  ],
  looseCalls: [/(?<!\b(form|serializer|storage))\.a?(save|delete)\(\)/],
  models: [
    /\bmodels\.(\w+Field|ForeignKey|Index|\w+Constraint)\(|=(ForeignKey|OneToOneField|ManyToManyField|ArrayField)\(/,
    /\bclass \w+\([\w.,]*\bmodels\.Model\b/,
    /(?<![\w.,(])(db_table|unique_together|index_together|objects|get_latest_by)=|\bordering=[[(]/,
  ],
  migrations: [/\bmigrations\.(?!Migration\b|swappable)[A-Z]\w+\(|\bclass Migration\(/],
};

const sqlalchemy: Library = {
  name: 'SQLAlchemy',
  marks: /sqlalchemy|sqlmodel/i,
  calls: [
    /(?<![\w.]|def )((sa|db|sqlalchemy|sql)\.)?(select|insert|update|delete)\((\*|[A-Z]|(self|cls|models?|func|sa)\.|\w+\.c\.|\w*(table|model)\b)/,
    /\b(\w*[sS]ession(\(\))?|db|sess)\.(query|add|add_all|merge|delete|scalars?|exec|refresh|bulk_\w+)\(|\b(\w*ession|db)\.get\(([A-Z]\w+|\w+\.\w+),/,
    /\b[A-Z]\w*\.query\b/,
    /(?<!\b(np|numpy|torch|tf|df))\.where\(|\.filter\(~?\(?\w+[.(]/,
    methods(String.raw`filter_by order_by group_by having outerjoin select_from with_for_update with_entities
      on_conflict_do_\w+ one_or_none scalar_subquery in_ not_in notin_ is_ is_not isnot ilike`),
    functions('and_ or_ not_ joinedload selectinload subqueryload contains_eager load_only with_loader_criteria'),
  ],
  looseCalls: [
    /\b(\w*(query|stmt|statement)|q)\.(filter|join|limit|offset|options|distinct|values|all|first|count|update|delete)\(/,
  ],
  models: [
    /=((sa|db|orm|sqlalchemy)\.)?(Column|mapped_column|relationship|Relationship|column_property|association_proxy)\(/,
    /\b__table(name|_args)__\b(?=[=:])|\w:(orm\.)?Mapped\[|\bclass \w+\([^)]*\b(table=True|SQLModel)|\bTable\(["']\w+["'],[\w.]*meta/,
  ],
};

const alembic: Library = {
  name: 'Alembic',
  marks: /\balembic\b/i,
  migrations: [/\b(batch_)?op\.((add|alter|create|drop|rename|batch|bulk)_\w+)\(/],
};

const peewee: Library = {
  name: 'Peewee',
  marks: /peewee|playhouse/i,
  calls: [
    anyOf(
      /\b(?:[A-Z]\w*[a-z]\w*|cls)\./,
      String.raw`select get get_or_none get_by_id get_or_create create insert\w* update delete delete_by_id replace bulk_\w+`,
      /\(/,
    ),
    methods('where order_by group_by having delete_instance on_conflict paginate'),
  ],
  looseCalls: [/\.save\(\)/, /\b\w*query\.(join|limit|offset|count|execute|switch)\(/],
  models: [
    anyOf(
      /=(?:(?:peewee|pw)\.)?/,
      String.raw`(?:Char|Text|\w*Integer|\w*Auto|Float|Double|Decimal|Boolean|Date|DateTime\w*|Time|Timestamp|UUID|Blob|ForeignKey|ManyToMany|\w*JSON|Array)Field`,
      /\(/,
    ),
  ],
  migrations: [/\bmigrator\.(?!sql\b)\w+\(/],
};

const tortoise: Library = {
  name: 'Tortoise',
  marks: /\btortoise\b/i,
  calls: [/\b[A-Z]\w*[a-z]\w*\.(filter|exclude|all|get|get_or_none|get_or_create|create|bulk_create|annotate)\(/],
  models: [/=fields\.\w+Field\(/],
};

export const python: Ecosystem = {
  manifests: /^(pyproject\.toml|requirements[\w.-]*\.(txt|in)|Pipfile|setup\.(py|cfg)|manage\.py|alembic\.ini)$/,
  libraries: [alembic, django, sqlalchemy, peewee, tortoise],
};
