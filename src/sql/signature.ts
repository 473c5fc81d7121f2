import type { TypeName } from 'libpg-query';
import type { Catalog } from './catalog.js';
import { tryParse } from './parse.js';
import { quoteName } from './quote.js';
import { as, findAll, lastName, names } from './walk.js';

/** How one overload of a function or procedure is called. */
export interface Signature {
  name: string;
  /** Quoted, and qualified outside the default schema. */
  sqlName: string;
  /** Tells it from other overloads. */
  key: string;
  kind: 'function' | 'procedure' | 'trigger';
  /** What a call passes. A procedure is passed its outputs too. */
  inputs: { name: string | null; type: string; isOutput: boolean; isVariadic: boolean }[];
  /** It returns a record whose columns only a caller knows. */
  isOpenRecord: boolean;
  definition: string;
}

function typeText(type: TypeName = {}): string {
  const parts = names(type.names).filter((part) => part !== 'pg_catalog');
  return parts.map(quoteName).join('.') + (type.arrayBounds ? '[]' : '');
}

function readSignature(definition: string, defaultSchema: string | undefined): Signature[] {
  const statement = as(tryParse(definition), 'CreateFunctionStmt');
  if (!statement) return [];
  const { funcname, parameters, returnType, is_procedure: isProcedure } = statement;
  const all = findAll(parameters, 'FunctionParameter').map(({ name = null, argType, mode = '' }) => ({
    name,
    type: typeText(argType),
    isOutput: ['FUNC_PARAM_OUT', 'FUNC_PARAM_TABLE'].includes(mode),
    isVariadic: mode === 'FUNC_PARAM_VARIADIC',
  }));
  const inputs = all.filter(({ isOutput }) => isProcedure || !isOutput);
  const path = names(funcname);
  const sqlName = path
    .slice(path[0] === defaultSchema ? 1 : 0)
    .map(quoteName)
    .join('.');
  const returns = lastName(returnType?.names);
  return [
    {
      name: lastName(funcname),
      sqlName,
      key: `${sqlName}(${inputs.map(({ type }) => type).join(', ')})`,
      kind: isProcedure ? 'procedure' : returns.endsWith('trigger') ? 'trigger' : 'function',
      inputs,
      isOpenRecord: returns === 'record' && all.length === inputs.length,
      definition,
    },
  ];
}

/** The SQL and PL/pgSQL routines of one bare name, in any schema. */
export function signaturesOf(name: string, catalog: Catalog): Signature[] {
  return (catalog.functions[name]?.definitions ?? []).flatMap((one) => readSignature(one, catalog.searchPath[0]));
}
