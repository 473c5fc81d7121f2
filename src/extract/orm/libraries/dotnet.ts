import { methods, type Ecosystem } from './library.js';

const CONTEXT = String.raw`\b(?<!Http|Filter|Action|Hub|Validation)_?(\w*[dD]b(Context)?|\w*[dD]ata(base)?Context|[cC]ontext|ctx)`;
const LINQ = String.raw`Where|Select\w*|Any|All|Count|First\w*|Single\w*|OrderBy\w*|GroupBy|Join|Skip|Take|Sum|Max|Min|To(List|Array)`;
/** What the contexts of ASP.NET hold. */
const NO_SET = 'Request|Response|Items|User|Errors|Headers|ModelState|Features|Arguments|ActionArguments|Services';

export const dotnet: Ecosystem = {
  manifests: /\.csproj$|^Directory\.(Packages|Build)\.props$/,
  libraries: [
    {
      name: 'Entity Framework',
      marks: /EntityFramework|System\.Data\.Entity|\bDb(Context|Set)\b/,
      calls: [
        new RegExp(
          String.raw`${CONTEXT}\.((?!(${NO_SET})\b)[A-Z]\w*\.(${LINQ}|As\w+|Find\w*|Add\w*|Remove\w*|Update\w*|\w+Async)[(<]|Set<|(Add|Remove|Update|Attach)(Range)?(Async)?\(|Entry\()`,
        ),
        new RegExp(String.raw`\bfrom \w+ in ${CONTEXT}\.`),
        methods(String.raw`Include ThenInclude AsNoTracking\w* AsSplitQuery IgnoreQueryFilters ProjectTo SaveChanges(?:Async)?
          Execute(?:Update|Delete)(?:Async)? (?:ToList|ToArray|ToDictionary|First|Single|Last|Any|All|Count|Sum|Max|Min)(?:OrDefault)?Async`),
        /\bEF\.(Functions|Property)\b/,
      ],
      looseCalls: [new RegExp(String.raw`\b(\w*[qQ]uery(able)?|q)\.(${LINQ})\w*\(`)],
      models: [
        /\bDbSet<\w+>\w+(\{|=>)|\b\w*[bB]uilder\.(Entity|Owned)[<(]|\[(Table|Index|PrimaryKey|Column|ForeignKey)\(|\[Key\]/,
        methods(
          'HasQueryFilter HasIndex HasKey HasOne HasMany OwnsOne OwnsMany ToTable HasColumnName HasColumnType HasMaxLength HasConversion',
        ),
        /\b(builder|entity)\.Property\(/,
      ],
      migrations: [/\bmigrationBuilder\.\w+[(<]/],
    },
  ],
};
