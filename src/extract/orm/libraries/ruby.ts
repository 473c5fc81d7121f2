import { anyOf, type Ecosystem, type Library } from './library.js';

const BARE = /(?<![\w.:@$]|def )/;
const ARGUMENT = /(?=[(:"'{]| \w)/;
const END = /(?![\w?=]|:(?!\w))/;
const SCHEMA_STEPS = String.raw`(?:create|drop|change|rename|alter)_(?:table|join_table|view|enum)[?!]?
  (?:add|remove|drop|rename|change|validate)_(?:columns?\w*|index|reference|belongs_to|foreign_key|timestamps|\w*constraint)
  (?:enable|disable)_extension update_view`;

const activeRecord: Library = {
  name: 'ActiveRecord',
  marks: /\bActiveRecord\b|\bApplicationRecord\b|["'](rails|activerecord)["']/,
  calls: [
    anyOf(
      /(?<![\w:@$]|def )/,
      String.raw`where rewhere find_(?:sole_)?by(?!_sql)\w*!? find_or_\w+_by!? create_or_find_by!? find_each find_in_batches
        in_batches joins left_(?:outer_)?joins eager_load preload unscoped? reorder (?:update|delete|destroy|touch)_all
        (?:insert|upsert)_all!? (?:destroy|delete)_by update_(?:columns?|attributes?|counters)!? with_lock lock!
        update! destroy! save! create! increment! decrement! toggle!`,
      END,
    ),
    /\.(includes|order|limit|offset|group|having|pluck|pick|references|upsert)\(|\.(save|destroy|touch|reload)\b(?![?:=])/,
    /(?<!File|Dir|cache|redis)\.exists\?|\.update\((\w+:|\w*(params|attr\w+))|\btransaction(\{| do\b)|\.arel_table\b/,
    /\b(?<model>[A-Z]\w*)\.(?!(new|name|class|to_s|model_name|human_\w+|table_name|find_by_sql|connection)\b)[a-z_]+/,
    /\.(?<model>[a-z_]+s)\.(?!(each\w*|map|flat_map|to_\w+|is_a|nil|join|length|include|sort\w*|keys|values)\b)[a-z_]+/,
  ],
  models: [
    anyOf(BARE, 'belongs_to has_many has_one has_and_belongs_to_many enum acts_as_tenant acts_as_paranoid', /(?=[(:])/),
    /(?<![\w.:])(scope\(?:\w+[?!]?,(->|lambda|proc)|default_scope\b)|\bvalidates_uniqueness_of\b|\buniqueness:/,
    /\bself\.(table_name|primary_key|ignored_columns|inheritance_column|implicit_order_column)\+?=/,
  ],
  migrations: [anyOf(BARE, SCHEMA_STEPS, ARGUMENT)],
  modelFiles: /(?:^|\/)app\/models\/(?!concerns\/)(?:.*\/)?(\w+)\.rb$/,
};

const sequel: Library = {
  name: 'Sequel',
  marks: /\bSequel\b|["']sequel(-rails|_pg)?["']|\bDB\[:/,
  calls: [
    /\b(DB|db)(\[:|\.(from|transaction)\b)|\w_dataset\b|\bSequel(\[|\.(?!migration|connect|extension)[a-z])/,
    /\.(where|exclude|order|order_by|eager|eager_graph|(left|inner|association)_join|select_map|for_update|insert_conflict|multi_insert|with_pk!?)[({]/,
    /\b(?<model>[A-Z]\w*)(\[|\.(?!(new|name|class)\b)[a-z_]+)/,
    /\.(save_changes|save|destroy)\b|\.update\(\w+:/,
  ],
  models: [
    anyOf(BARE, 'many_to_one one_to_many one_to_one many_to_many one_through_one dataset_module set_dataset', /\b/),
  ],
  migrations: [anyOf(/(?<![\w:]|def )/, SCHEMA_STEPS, ARGUMENT)],
  modelFiles: /(?:^|\/)models?\/(?:.*\/)?(\w+)\.rb$/,
};

export const ruby: Ecosystem = {
  manifests: /^Gemfile$|\.gemspec$/,
  bareArguments: true,
  libraries: [activeRecord, sequel],
};
