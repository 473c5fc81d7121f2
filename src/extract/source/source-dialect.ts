import { DEFAULT_DIALECT, type DialectName } from '../../sql/dialect.js';
import type { Draft } from '../build-statement.js';
import { dialectInName, dialectInSyntax, importedDrivers, SIGNS } from '../../sql/dialects/recognise.js';
import type { SourceFile } from '../extractor.js';
import { textOf } from '../text/parts.js';
import { bareCode } from '../../sql/tokens.js';
import type { SqlString } from './find-strings.js';

type DialectVerdict = Pick<Draft, 'dialect' | 'bySyntaxAlone'>;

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

function sqlOf({ value }: SqlString): string {
  return value.texts.map(({ parts }) => textOf(parts)).join(';');
}

/** A name or an import yields to PostgreSQL's own syntax, unless its dialect takes that too. */
function unlessPostgres(hint: DialectName | null | undefined, showsPostgres: boolean): DialectName | null {
  return hint && (!showsPostgres || SIGNS[hint].takesDefaultSyntax) ? hint : null;
}

/** Gives a function that tells a string's dialect: by the names around it, then by its file, then by its syntax. */
export function dialectReader(file: SourceFile, strings: SqlString[]): (string: SqlString) => DialectVerdict {
  const drivers = importedDrivers(file.text);
  const hasMapper = OBJECT_MAPPER.test(file.text);
  // A file that imports a foreign driver may still reach PostgreSQL through a module of its own.
  const holdsPostgres = strings.some((string) => dialectInSyntax(sqlOf(string)) === DEFAULT_DIALECT);
  const isMixed = drivers.length > 1 && drivers.includes(DEFAULT_DIALECT);
  const imported = isMixed ? null : unlessPostgres(drivers[0], holdsPostgres && drivers[0] !== DEFAULT_DIALECT);
  return (string) => {
    const { value, functionName, surroundings, by } = string;
    if (hasMapper && isObjectQuery(string, bareCode(sqlOf(string)))) return { dialect: 'other', bySyntaxAlone: false };
    const shown = dialectInSyntax(sqlOf(string));
    const names = [file.path, functionName, value.owner, ...surroundings, by, value.variable].join('/');
    const named = unlessPostgres(dialectInName(names), shown === DEFAULT_DIALECT);
    // MySQL's quotes in a PostgreSQL project are a slip, but a warehouse is often reached with no driver.
    const isWarehouse = shown && SIGNS[shown].isWarehouse;
    const project = unlessPostgres(
      file.dialect,
      shown === DEFAULT_DIALECT && !SIGNS[file.dialect ?? shown].overrulesDefault,
    );
    const known = named ?? (isWarehouse ? null : (imported ?? (drivers.length > 0 ? null : project)));
    return { dialect: known ?? shown ?? DEFAULT_DIALECT, bySyntaxAlone: !known && drivers.length === 0 };
  };
}
