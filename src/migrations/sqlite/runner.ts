import type { SchemaProject, Script } from '../../discovery/project/schema-project.js';
import { Repository } from '../../discovery/scripts/repository.js';
import type { FileTree } from '../../extract/change-source.js';
import { isApplicationFile } from '../../extract/files/sql-paths.js';
import { statementsOf } from '../observe/script-statements.js';
import { boundaryOf } from '../observe/transactions.js';
import { setsForeignKeys } from './statement-facts.js';

/** How a repository's migrations reach SQLite. */
export interface Runner {
  foreignKeys: boolean;
  /** A sentence on how that is known. */
  why: string;
  /** Whether it opens a transaction around a script. */
  wraps(script: Script): boolean;
  /** It takes a script's own BEGIN and COMMIT out. */
  dropsBoundaries: boolean;
  /** The first lines of a script that it runs outside a transaction. Null when no line can ask for that. */
  outsideHeader: string | null;
}

const MAY_CONNECT =
  /(^|[/_.-])(db|database|sqlite3?|stor(e|age)|migrat\w*|main|config|conn\w*|setup|app|index|server|lib|mod|client)\b[^/]*\.(go|rs|[cm]?[jt]s|py|rb|php|java|kt|cs|toml|ya?ml|sh)$|(^|\/)(\.env[\w.]*|makefile|justfile|taskfile\.ya?ml|package\.json|go\.mod|cargo\.toml|wrangler\.\w+)$/i;
const MAX_FILES = 300;
const D1 = /\bd1_databases\b|\bd1-http\b/;
const TURNS_ON = /foreign_?keys["'\s=:(,]{1,5}(on|true|1|yes)\b|\b_fk=(on|true|1|yes)\b/i;
const TURNS_OFF = /foreign_?keys["'\s=:(,]{1,5}(off|false|0|no)\b|\b_fk=(off|false|0|no)\b/i;
/** These turn the keys on by themselves. */
const ON_AT_FIRST = /["'](better-sqlite3|node:sqlite|@libsql\/client)["']|ncruces\/go-sqlite3|\brusqlite\b.*bundled/;
const CONNECTS =
  /\bsqlite3?:[\w/.]|\bOpen\w*\(\s*"sqlite3?"|\bgoose\b.*\bsqlite3?\b|GOOSE_DRIVER\W+sqlite|SqliteConnection::establish|sqlite3\.connect\(|["'](bun:sqlite|expo-sqlite)["']|^DATABASE_URL=.*\.(db|sqlite3?)\b/m;
const OPENS_TRANSACTION = /\.(Begin(Tx)?|begin|transaction)\(|["'`]BEGIN\b/;
const OUTSIDE_HEADERS: Record<string, string> = {
  goose: '-- +goose NO TRANSACTION\n-- +goose Up\n',
  dbmate: '-- migrate:up transaction:false\n',
  diesel: '-- With `run_in_transaction = false` in metadata.toml\n',
};

type Find = (pattern: RegExp, inPath?: RegExp) => string | undefined;

function keysOf({ tool }: SchemaProject, find: Find): Pick<Runner, 'foreignKeys' | 'why'> {
  const on = (why: string): ReturnType<typeof keysOf> => ({ foreignKeys: true, why });
  const off = (why: string): ReturnType<typeof keysOf> => ({ foreignKeys: false, why });
  if (find(D1)) return on('D1 never turns foreign keys off.');
  if (tool === 'prisma') return on('Prisma turns foreign keys on.');
  const [enabler, disabler] = [find(TURNS_ON), find(TURNS_OFF)];
  // Code that sets them both ways turns them off for the time of the migrations.
  if (disabler && (!enabler || enabler === disabler || /migrat/i.test(disabler)))
    return off(`\`${disabler}\` turns foreign keys off.`);
  if (tool === 'drizzle' && find(/drizzle-orm\/libsql|"@libsql\/client"/) && !find(/"better-sqlite3"/))
    return off('libSQL turns foreign keys off for a migration.');
  if (enabler) return on(`\`${enabler}\` turns foreign keys on.`);
  if (tool === 'sqlx') return on('sqlx turns foreign keys on.');
  const driver = find(ON_AT_FIRST);
  if (driver) return on(`The driver in \`${driver}\` turns foreign keys on.`);
  const connection = find(CONNECTS);
  if (connection) return off(`The connection in \`${connection}\` leaves foreign keys off.`);
  return on('No connection was found in the repository, so foreign keys are taken to be on.');
}

const hasOwnBegin = (script: Script): boolean => statementsOf(script).map(boundaryOf).find(Boolean) === 'BEGIN';

/** `merged` have run already. With `isOverruled`, the user has said what runs in a transaction. */
export async function readRunner(
  tree: FileTree,
  project: SchemaProject,
  merged: Script[],
  isOverruled: boolean,
): Promise<Runner> {
  const repository = new Repository(tree, await tree.list());
  const paths = repository.paths
    .filter((path) => MAY_CONNECT.test(path) && isApplicationFile(path))
    .sort((a, b) => a.split('/').length - b.split('/').length)
    .slice(0, MAX_FILES);
  const texts = (await repository.skim(paths)).map((text) => text.replace(/^\s*(#|\/\/).*/gm, ''));
  const find: Find = (pattern, inPath) =>
    paths.find((path, i) => (inPath?.test(path) ?? true) && pattern.test(texts[i] ?? ''));

  const { tool } = project;
  const isD1 = find(D1) !== undefined;
  const toolWraps = (script: Script): boolean => {
    if (tool === 'golang-migrate') return !find(/x-no-tx-wrap|NoTxWrap:\s*true/);
    if (tool !== 'plain' || script.transaction === 'statement') return script.transaction !== 'statement';
    // Of a runner of the repository's own, its code or else the script tells.
    const isSelfMade = statementsOf(script).some((one) => boundaryOf(one) ?? setsForeignKeys(one));
    return !isSelfMade || (!hasOwnBegin(script) && find(OPENS_TRANSACTION, /migrat/i) !== undefined);
  };
  // A merged script that the tool would have refused shows that they are run in some other way.
  const isOwnRunner = tool !== 'plain' && merged.some((script) => toolWraps(script) && hasOwnBegin(script));
  return {
    ...keysOf(project, find),
    wraps: (script) => (isOverruled ? script.transaction !== 'statement' : isD1 || (!isOwnRunner && toolWraps(script))),
    dropsBoundaries: isD1,
    outsideHeader: isD1 || isOverruled ? null : (OUTSIDE_HEADERS[tool] ?? null),
  };
}
