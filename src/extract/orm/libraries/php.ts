import { methods, type Ecosystem, type Library } from './library.js';

const eloquent: Library = {
  name: 'Eloquent',
  marks: /\bIlluminate\\|laravel\/framework|illuminate\/database/,
  calls: [
    /(?<!\b(Route|Arr))::(query|where\w*|find\w*|first\w*|with(Count|Trashed|outGlobalScopes?)?|updateOrCreate|upsert|destroy)\(|\bDB::(table|transaction)\(/,
    /\b(?<model>[A-Z]\w*)::(?!(class|factory|make|observe)\b)[a-z]\w*\(/,
    /->(?<model>\w+s)\(\)->/,
    methods(String.raw`(?:orW|w)here\w* orderBy\w* having\w* (?:left|right|cross)Join\w* (?:select|groupBy)Raw addSelect newQuery
      with(?:Count|Sum|Exists|Trashed|outGlobalScopes?) onlyTrashed (?:find|first)OrFail firstOr(?:Create|New) updateOr\w+ (?:simple|cursor)?[pP]aginate
      lockForUpdate forceDelete saveQuietly sync\w*Detaching loadMissing chunkById`),
    /->(save|delete)\(\)|(?<=\))->get\(\)|\$\w*([qQ]uery|[bB]uilder)->(select|with|join|limit|take|skip|offset|get|first|count|update|scopes)\(/,
  ],
  models: [
    methods(
      String.raw`has(?:One|Many)(?:Through)? belongsTo(?:Many)? morph(?:To|One|Many|ToMany|edByMany) addGlobalScope`,
    ),
    /\bprotected(\w| )*\$(table|primaryKey|with|withCount|casts|fillable|guarded|connection)=|\buse [\w,]*SoftDeletes\b/,
  ],
  migrations: [/\bSchema::(connection\([^)]*\)->)?(create|table|drop\w*|rename)\(/],
  modelFiles: /(?:^|\/)Models\/(?:.*\/)?(\w+)\.php$/,
};

const doctrine: Library = {
  name: 'Doctrine',
  marks: /\bDoctrine\\|doctrine\/(orm|dbal|doctrine-bundle)/,
  calls: [
    methods(String.raw`createQuery(?:Builder)? getRepository find(?:One)?By\w* findAll (?:and|or)Where (?:add)?[oO]rderBy
      (?:left|inner)Join addSelect setMaxResults setFirstResult getQuery`),
    /\b(em|\w*[eE]ntityManager(\(\))?|\w*[mM]anager(\(\))?)->(find|persist|remove|flush|lock|getFilters)\(|[rR]epository->(find|count|matching)\w*\(/,
    /\$(qb|\w*[bB]uilder)->(select|from|where|join|groupBy|having|setParameters?|update|delete|set|expr)\(/,
  ],
  models: [/#\[ORM\\\w+/],
  migrations: [/\$schema->(create|get|drop)Table\(/],
};

export const php: Ecosystem = { manifests: /^composer\.json$/, libraries: [eloquent, doctrine] };
