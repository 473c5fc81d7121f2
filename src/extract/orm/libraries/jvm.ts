import { annotations, methods, type Ecosystem, type Library } from './library.js';

const jpa: Library = {
  name: 'JPA',
  marks: /(jakarta|javax)\.persistence|hibernate|data[.-](jpa|jdbc|r2dbc)|springframework\.data\.(repository|domain)/i,
  calls: [
    /\b(em|\w*[eE]ntityManager(\(\))?|session|\w*Session\(\))\.(find|persist|merge|remove|lock|refresh|getReference|create(Named|Selection|Mutation)?Query|createCriteria\w*|enableFilter|saveOrUpdate)\(/,
    /\b\w*([rR]epo|[rR]epositor(y|ies))\.(find|get|read|count|exists|delete|remove|save|update|stream|search)\w*\(/,
    /\b(cb|\w*[cC]riteriaBuilder)\.\w+\(|\b(root|\w+Root)\.(get|join|fetch)\(|\bSpecification\.\w+\(|\bRestrictions\.\w+\(/,
    /\b\w*[qQ]ueryFactory\.\w+\(/,
  ],
  looseCalls: [methods('where setMaxResults setFirstResult setLockMode getResultList getSingleResult')],
  models: [
    annotations(`Entity MappedSuperclass Embeddable Column JoinColumn JoinTable OneToOne OneToMany ManyToOne ManyToMany
      SQLRestriction SQLDelete Where NamedQuery NamedQueries`),
    /\binterface \w+(<[^{]{1,80}>)?( ?extends |:)[^{]{0,200}?\b\w*Repository</,
  ],
};

const jooq: Library = {
  name: 'jOOQ',
  marks: /jooq/i,
  calls: [
    /\b(dsl\w*|ctx|create|context|jooq|db|DSL)(\(\))?\.(select\w*|insertInto|update|delete|deleteFrom|mergeInto|fetch(One|Count|Exists|Optional)|newRecord|batch\w*)\(/,
    /\b[A-Z][A-Z_\d]+\.[A-Z][A-Z_\d]+\.(eq|ne|gt|ge|lt|le|in|notIn|like\w*|isNull|isNotNull|isTrue|isFalse|between|asc|desc|equal\w*IgnoreCase)\(/,
    methods('selectFrom insertInto deleteFrom addConditions addOrderBy addJoin addSelect fetchInto'),
  ],
  looseCalls: [methods('where'), /\bDSL\.[a-z]\w*\(/],
};

const myBatis: Library = {
  name: 'MyBatis',
  marks: /mybatis|ibatis/i,
  calls: [
    /\b\w+(Mapper|Dao)\.(select|insert|update|delete|count|find|query)(?!Value)\w*\(|\b\w*[sS]ession\.(select\w*|insert|update|delete)\(/,
    /\b(Lambda)?(Query|Update)Wrapper\w*[<(]|\bWrappers\.|\blambda(Query|Update)\(|\.createCriteria\(\)|\bnew SQL\(\)/,
    /\b\w*([wW]rapper|qw)\.(eq|ne|gt|ge|lt|le|in|notIn|like\w*|between|isNull|isNotNull|orderBy\w*|and|or|set|last)\(/,
  ],
  models: [annotations('TableName TableField TableId TableLogic')],
};

const exposed: Library = {
  name: 'Exposed',
  marks: /jetbrains\.exposed|\bexposed-(core|jdbc|dao)/,
  calls: [
    /\b[A-Z]\w*\.(select\w*|slice|insert\w*|batch\w+|update|upsert|delete\w+|find|findById|all|new|(inner|left|right)Join)[({]/,
    /\.(where|andWhere|orWhere|having)[({]|\b[A-Z]\w*\.\w+ (eq|neq|less\w*|greater\w*|like|inList|notInList)\b/,
  ],
  looseCalls: [/\b\w*[qQ]uery\.(orderBy|limit|offset|groupBy|forUpdate)\(/],
  models: [/\b(object|class) \w+:(\w*Id|UUID)?Table(<\w+>)?\(|\bclass \w+\([^)]*\):(Int|Long|UUID)Entity\(/],
  migrations: [/\bSchemaUtils\.\w+\(/],
};

export const jvm: Ecosystem = {
  manifests: /^(pom\.xml|build\.gradle(\.kts)?)$/,
  libraries: [jpa, jooq, myBatis, exposed],
};

export const xmlMappings: Ecosystem = {
  manifests: null,
  libraries: [
    { name: 'MyBatis', marks: /<mapper\s+namespace/, calls: [/<(select|insert|update|delete|sql|resultMap) [^]*/] },
    { name: 'JPA', marks: /<(hibernate-mapping|entity-mappings)\b/, models: [/<(\w*-?class|entity|\w*-?query)\b/] },
    { name: 'Doctrine', marks: /<doctrine-mapping\b/, models: [/<(entity|mapped-superclass|embeddable)\b/] },
  ],
};
