import { functions, methods, type Ecosystem, type Library } from './library.js';

const diesel: Library = {
  name: 'Diesel',
  marks: /\bdiesel\b/,
  calls: [
    /\b\w+::table\b|\bdiesel::(dsl::)?(update|delete|insert_into|select)\(/,
    functions('insert_into exists'),
    methods(String.raw`get_results? into_boxed (?:inner|left|left_outer)_join or_filter order_by then_order_by on_conflict\w*
      eq_any ne_all is_not_null belonging_to for_update as_select`),
    /\.(load|first|execute)(::<[^()]{1,200}(\([^()]*\))?>)?\((&mut ?)?\**\w*conn|\.filter\((?!\||move\b|[A-Z])[\w:]+[.(]/,
    /\b[a-z_]+::[a-z_]+\.(eq|ne|gt|ge|lt|le|is_null|i?like|asc|desc|nullable)\(/,
  ],
  looseCalls: [/\b\w*query\.(filter|order|limit|offset|select)\(/],
  models: [
    /\btable!|\bjoinable!|#\[(cfg_attr\([^\]]{0,200})?(derive\([^\]]{0,300}\b(Queryable|Insertable|AsChangeset|Selectable)\b|diesel\()/,
  ],
};

const seaOrm: Library = {
  name: 'SeaORM',
  marks: /\bsea[_-](orm|query)/,
  calls: [
    /\b(\w*Entity|[A-Z]\w*)::(find|find_by_id|(insert|update|delete)_(many|by_id))\(|\bEntity::(insert|update|delete)\(/,
    /\b\w*Column::[A-Z]\w*|\bCondition::(all|any)\(|\bActiveModel\{|\bQuery::(select|insert|update|delete)\(/,
    methods(String.raw`find_(?:also_|with_)?(?:related|linked) into_active_model order_by_(?:asc|desc)`),
  ],
  looseCalls: [
    /\.(one|all|insert|update|save|delete|exec)\(&?(\w+\.)?(db|conn|txn)\)/,
    /\b\w*query\.(filter|limit|offset)\(/,
  ],
  models: [/#\[(derive\([^\]]{0,300}\bDerive(EntityModel|Relation|ActiveEnum)\b|sea_orm\()/],
  migrations: [/\bmanager\.(create|alter|drop|rename|truncate)_\w+\(/],
};

export const rust: Ecosystem = { manifests: /^Cargo\.toml$/, libraries: [diesel, seaOrm] };
