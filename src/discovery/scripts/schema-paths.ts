const SQL = /\.(p?g?sql|ddl)(\.(tmpl|tpl|j2))?$/i;
const CODE = /\.(go|py|rb|rs|php|cs|java|kt|[cm]?[jt]s|exs)$/;
const CONFIG = /(^|\/)(sqitch\.plan|_journal\.json|atlas\.sum|\.gmrc(\.c?js)?)$/;
/** Other people's code, and build output. */
const FOREIGN = /(^|\/)(node_modules|vendor|third_party|site-packages|\.venv|\.git)\//;

export function isSqlFile(path: string): boolean {
  return SQL.test(path);
}

export function isSqlcConfig(path: string): boolean {
  return /(^|\/)sqlc\.(ya?ml|json)$/.test(path);
}

/** Source code that is named like a migration, or lies among them. */
export function isMigrationCode(path: string): boolean {
  return CODE.test(path) && /migrat|alembic/i.test(path) && !/(_test\.go|\.d\.ts|[._](test|spec)\.\w+)$/.test(path);
}

/** Whether a change to this file could change a schema. It goes by the path alone, so it often says yes. */
export function mayDefineSchema(path: string): boolean {
  return (isSqlFile(path) || isMigrationCode(path) || isSqlcConfig(path) || CONFIG.test(path)) && !FOREIGN.test(path);
}
