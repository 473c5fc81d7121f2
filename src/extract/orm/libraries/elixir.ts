import { anyOf, type Ecosystem } from './library.js';

const CLAUSES = String.raw`where or_where select select_merge join order_by group_by having limit offset preload distinct
  lock union union_all with_cte exclude`;

export const elixir: Ecosystem = {
  manifests: /^mix\.exs$/,
  bareArguments: true,
  libraries: [
    {
      name: 'Ecto',
      marks: /\bEcto\b|:ecto(_sql)?\b|:phoenix_ecto\b|\bRepo\.\w/,
      calls: [
        /\b\w*(Repo|repo)(\(\))?\.(all|one|get|get_by|exists|aggregate|insert|update|delete|preload|reload|stream|transact|paginate)\w*[!?]?(?![\w.])/,
        /(?<![\w:])from[( ]\[?\w+[\w,]*\]? ?in\b|\bMulti\.(insert|update|delete|one|all|exists)\w*/,
        anyOf(/(?:\|>|\bQuery\.)/, CLAUSES, /\(/),
        anyOf(/(?<![\w.:]|defp? )/, CLAUSES, /\([\w.]+,(\[|\^|:\w+,\[|\w+:\^)/),
        /(?<![\w.:])(dynamic|fragment|subquery)\(/,
      ],
      models: [/(?<![\w.:@])schema\(?"\w+"|@(primary_key|foreign_key_type|schema_prefix)\b/],
      migrations: [/\b(create|alter|drop|rename)(_if_(not_)?exists)?[( ](table|index|unique_index|constraint)\(/],
    },
  ],
};
