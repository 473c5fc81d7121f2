import { dialectInName, dialectInSyntax, importedDrivers, type AnyDialect } from '../dialects.js';
import type { SourceFile } from '../extractors.js';
import { textOf } from '../text/parts.js';
import { bareCode } from '../text/tokens.js';
import type { SqlString } from './find-strings.js';

const OBJECT_MAPPER =
  /\b(javax|jakarta)\.persistence\b|\bspringframework\.data\.jpa\b|\borg\.hibernate\b|Doctrine\\ORM|\bNHibernate\b|\bpanache\b/;
const NATIVE = /native\w*\s*=\s*true|native\w*query|sql|jdbc/i;
const ENTITY = /\b(from|update|join)\s+([\w\\]+[\\:])?[A-Z][a-z]\w*|\bjoin\s+fetch\b|\bselect\s+new\s/i;

/** JPQL, HQL and DQL name classes rather than tables. */
function isObjectQuery({ by, usedIn }: SqlString, code: string): boolean {
  if (/^(Query|create(Selection|Mutation)?Query|NamedQuery)$/i.test(by))
    return !NATIVE.test(usedIn.replace(/"[^]*"/, ''));
  return !NATIVE.test(by) && /[A-Z][a-z]|fetch|new/.test(ENTITY.exec(code)?.[0].replace(/^\w+/, '') ?? '');
}

/** MySQL's quotes in a PostgreSQL project are a slip, but a warehouse is often reached with no driver. */
function overrulesProject(shown: AnyDialect | null, project: AnyDialect | undefined): boolean {
  return project !== 'duckdb' && (shown === 'postgres' || shown === 'clickhouse' || shown === 'bigquery');
}

/** Gives a function that tells each string's dialect: by the names around it, then by its file, then by its syntax. */
export function dialectReader(
  file: SourceFile,
): (string: SqlString) => { dialect: AnyDialect; bySyntaxAlone: boolean } {
  const drivers = importedDrivers(file.text);
  const hasMapper = OBJECT_MAPPER.test(file.text);
  const [driver, secondDriver] = drivers;
  return (string) => {
    const { value, functionName, surroundings, by } = string;
    const sql = value.texts.map(({ parts }) => textOf(parts)).join(';');
    if (hasMapper && isObjectQuery(string, bareCode(sql))) return { dialect: 'other', bySyntaxAlone: false };
    const shown = dialectInSyntax(sql);
    const names = [file.path, functionName, value.owner, ...surroundings, by, value.variable].map((name) => name ?? '');
    // A file that imports one foreign driver may still reach PostgreSQL through a module of its own.
    const imported =
      secondDriver || (shown === 'postgres' && driver !== 'duckdb' && driver !== 'sqlite') ? null : driver;
    const known =
      dialectInName(names.join('/')) ?? imported ?? (overrulesProject(shown, file.dialect) ? null : file.dialect);
    const isUnsure = drivers.length > 0 && !drivers.includes('postgres') && shown !== 'postgres';
    const dialect = known ?? shown ?? (isUnsure && secondDriver ? driver : null) ?? 'postgres';
    return { dialect, bySyntaxAlone: !known && drivers.length === 0 };
  };
}
