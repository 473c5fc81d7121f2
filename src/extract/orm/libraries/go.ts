import { methods, type Ecosystem, type Library } from './library.js';

const gorm: Library = {
  name: 'GORM',
  marks: /gorm\.io|jinzhu\/gorm|\bgorm\.DB\b/,
  calls: [
    methods(
      'Where Preload Joins Unscoped Scopes Pluck Updates UpdateColumns? FirstOrCreate FirstOrInit Association Clauses',
    ),
    /\.(Model|First|Last|Take|Find|Create|Save|Delete|Count)\(&/,
    /\b(\w*(db|DB|Db)|tx)(\(\w*\))?(\.WithContext\([\w.()]+\))?\.(Model|Table|First|Take|Find\w*|Create\w*|Save|Delete|Update|Omit|Order|Limit|Transaction)\(/,
  ],
  looseCalls: [/\b(\w*[qQ]uery|q|db|tx|stmt)\.(Or|Not|Order|Limit|Offset|Group|Having|Distinct)\(/],
  models: [/`[^`]{0,300}\bgorm:"|\bgorm\.Model\b|\)TableName\(\)string/],
  migrations: [/\.AutoMigrate\(|\.Migrator\(\)\.(?!Has)\w+\(/],
};

const ent: Library = {
  name: 'ent',
  marks: /entgo\.io|\/ent(\/\w+)?"/,
  calls: [
    /\.[A-Z]\w*\.(Query|Create|Update|Delete)\(\)|\.Query[A-Z]\w*\(\)|\b(client|tx|db)\.[A-Z]\w*\.GetX?\(ctx/,
    methods('Where UpdateOne(?:ID)? DeleteOne(?:ID)? CreateBulk'),
    /\.(Only|OnlyID|All|First|Save|Exist|IDs)X?\(ctx\)|\[\]predicate\.\w+/,
  ],
  looseCalls: [/\b(\w*[qQ]uery|q|\w*[uU]pdate\w*|\w*[bB]uilder)\.(Order|Limit|Offset|(With|Set|Clear|Add)[A-Z]\w*)\(/],
  models: [/\[\]ent\.(Field|Edge|Index|Mixin|Interceptor)\b/],
};

const bun: Library = {
  name: 'Bun',
  marks: /uptrace\/bun|go-pg\/pg/,
  calls: [
    methods(
      String.raw`New(?:Select|Insert|Update|Delete|Merge) Where\w* Relation (?:Column|Order|Table|Group)Expr RunInTx`,
    ),
  ],
  looseCalls: [/\b(\w*[qQ]uery|q)\.(Order|Limit|Offset|Group|Having|Join|Column|Set)\(/],
  models: [/`[^`]{0,300}\b(bun|pg):"|\bbun\.BaseModel\b/],
  migrations: [methods('New(?:Create|Drop|Add|Truncate)(?:Table|Index|Column)')],
};

const squirrel: Library = {
  name: 'squirrel',
  marks: /\/squirrel\b/,
  calls: [
    /\b(sq|squirrel|psql)\.(Select|Insert|Update|Delete|Expr|Eq|NotEq|Lt\w*|Gt\w*|I?Like|And|Or)[({]/,
    methods('Where ToSql RunWith (?:Left|Right|Inner)Join OrderBy GroupBy SetMap Suffix'),
    /\.Select\([^()]{0,400}\)\.From\(|\.Insert\([^()]{1,80}\)\.Columns\(|\.Update\([^()]{1,80}\)\.Set\(/,
  ],
  looseCalls: [/\b(\w*([qQ]uery|[bB]uilder)|q|qb)\.(Limit|Offset|Having|Join|Columns?|Set|Values|From)\(/],
};

const xorm: Library = {
  name: 'XORM',
  marks: /xorm\.io/,
  calls: [
    /\bGetEngine\(|\b(sess|engine)\.[A-Z]\w*\(|\bbuilder\.(Eq|Neq|In|NotIn|And|Or|Like|Select)[({]/,
    methods('Where'),
  ],
  models: [/`[^`]{0,300}\bxorm:"/],
};

export const go: Ecosystem = { manifests: /^go\.mod$/, libraries: [gorm, ent, bun, squirrel, xorm] };
