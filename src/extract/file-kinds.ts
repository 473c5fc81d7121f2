export const SQL_EXTENSIONS = ['sql', 'pgsql', 'psql'];

export function extensionOf(path: string): string {
  return /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '';
}

export function isSqlFile(path: string): boolean {
  return SQL_EXTENSIONS.includes(extensionOf(path));
}
